package operator

import (
	"context"
	"fmt"
	"time"

	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/receipt"
)

// Verification waits for test mail. The operator sees every run.
type Verification struct {
	settings *settings.Live
	receipts *receipt.Service
	running  Running
}

// NewVerification joins those actions to their parts.
func NewVerification(live *settings.Live, receipts *receipt.Service, running Running) *Verification {
	return &Verification{live, receipts, running}
}

func (o *Verification) StartRun(ctx context.Context, spec receipt.Spec) (receipt.Run, error) {
	if !o.running() {
		return receipt.Run{}, control.ErrNoEngine
	}
	o.settings.Fresh(ctx)
	return o.receipts.Start(ctx, receipt.Operator, spec)
}

func (o *Verification) RunSent(ctx context.Context, run string) (receipt.Receipt, error) {
	if !o.running() {
		return receipt.Receipt{}, control.ErrNoEngine
	}
	return o.receipts.Sent(ctx, receipt.Operator, run)
}

func (o *Verification) AwaitRun(ctx context.Context, run string) (receipt.Result, error) {
	for patience := time.Duration(0); ; patience = time.Hour {
		result, err := o.receipts.Wait(ctx, receipt.Operator, run, patience)
		if err != nil || result.Receipt.Decision != receipt.Pending {
			return result, err
		}
		if !o.running() {
			return result, fmt.Errorf("run %s is still open, and %w", run, control.ErrNoEngine)
		}
	}
}

func (o *Verification) Receipt(ctx context.Context, run string) (receipt.Receipt, error) {
	return o.receipts.Get(ctx, receipt.Operator, run)
}

func (o *Verification) Receipts(ctx context.Context, limit int) ([]receipt.Receipt, error) {
	return o.receipts.List(ctx, receipt.Operator, limit)
}

func (o *Verification) ReceiptStats(ctx context.Context) (receipt.Stats, error) {
	return o.receipts.Stats(ctx, receipt.Operator)
}
