package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"correo/agents/base/bug"
	"correo/agents/base/remedy"
)

// actions are the methods of [Operator] by their names on the socket. Looking them up by
// reflection would stop the linker from dropping any unused method, which costs 3 MB.
var actions = map[string]action{
	"Status": withoutArgument(Operator.Status),
	"Next":   withArgument(Operator.Next),
	"Doctor": withoutArgument(Operator.Doctor),

	"Connect":     withArgument(Operator.Connect),
	"BeginOAuth":  withArgument(Operator.BeginOAuth),
	"PasteOAuth":  withArgument(Operator.PasteOAuth),
	"Disconnect":  withoutArgument(Operator.Disconnect),
	"AddAlias":    withArgument(Operator.AddAlias),
	"RemoveAlias": withArgument(Operator.RemoveAlias),

	"Allow":         withArgument(Operator.Allow),
	"Deny":          withArgument(Operator.Deny),
	"Dropped":       withArgument(Operator.Dropped),
	"DropSenders":   withArgument(Operator.DropSenders),
	"AllowDropped":  withArgument(Operator.AllowDropped),
	"Why":           withArgument(Operator.Why),
	"Waiting":       withArgument(Operator.Waiting),
	"AnswerWaiting": withArgument(Operator.AnswerWaiting),
	"Rejudge":       withArgument(Operator.Rejudge),
	"Cure":          withArgument(Operator.Cure),

	"AddAgent":    withArgument(Operator.AddAgent),
	"EditAgent":   withArgument(Operator.EditAgent),
	"RemoveAgent": withArgument(Operator.RemoveAgent),
	"SetDefault":  withArgument(Operator.SetDefault),
	"Presets":     withoutArgument(Operator.Presets),
	"Trial":       withArgument(Operator.Trial),
	"Ask":         withArgument(Operator.Ask),

	"Schedules":      withoutArgument(Operator.Schedules),
	"AddSchedule":    withArgument(Operator.AddSchedule),
	"EditSchedule":   withArgument(Operator.EditSchedule),
	"RemoveSchedule": withArgument(Operator.RemoveSchedule),
	"RunSchedule":    withArgument(Operator.RunSchedule),
	"PauseSchedule":  withArgument(Operator.PauseSchedule),
	"ResumeSchedule": withArgument(Operator.ResumeSchedule),
	"SetPreferences": withArgument(Operator.SetPreferences),

	"SetCarrier": withArgument(Operator.SetCarrier),
	"SetSecret":  withArgument(Operator.SetSecret),

	"Conversations":       withArgument(Operator.Conversations),
	"Conversation":        withArgument(Operator.Conversation),
	"CancelTurn":          withArgument(Operator.CancelTurn),
	"RetryTurn":           withArgument(Operator.RetryTurn),
	"Release":             withArgument(Operator.Release),
	"Requests":            withArgument(Operator.Requests),
	"Dismiss":             withArgument(Operator.Dismiss),
	"SearchConversations": withArgument(Operator.SearchConversations),
	"Usage":               withArgument(Operator.Usage),
	"Questions":           withoutArgument(Operator.Questions),
	"AnswerQuestion":      withArgument(Operator.AnswerQuestion),
	"Drafts":              withoutArgument(Operator.Drafts),
	"EditDraft":           withArgument(Operator.EditDraft),
	"RedoDraft":           withArgument(Operator.RedoDraft),
	"SendDraft":           withArgument(Operator.SendDraft),
	"DiscardDraft":        withArgument(Operator.DiscardDraft),
	"Replies":             withoutArgument(Operator.Replies),
	"RetrySend":           withArgument(Operator.RetrySend),
	"RetryAllSends":       withoutArgument(Operator.RetryAllSends),

	"Search":     withArgument(Operator.Search),
	"Keys":       withoutArgument(Operator.Keys),
	"MintKey":    withArgument(Operator.MintKey),
	"RenewToken": withArgument(Operator.RenewToken),
	"Enrol":      withArgument(Operator.Enrol),
	"Revoke":     withArgument(Operator.Revoke),

	"StartRun":     withArgument(Operator.StartRun),
	"RunSent":      withArgument(Operator.RunSent),
	"AwaitRun":     withArgument(Operator.AwaitRun),
	"Receipt":      withArgument(Operator.Receipt),
	"Receipts":     withArgument(Operator.Receipts),
	"ReceiptStats": withoutArgument(Operator.ReceiptStats),

	"Backup":    withArgument(Operator.Backup),
	"Variables": withoutArgument(Operator.Variables),
}

// action is one method, from its request to its result.
type action func(context.Context, Operator, callRequest) (json.RawMessage, error)

func withArgument[Argument, Result any](method func(Operator, context.Context, Argument) (Result, error)) action {
	return func(ctx context.Context, operator Operator, req callRequest) (json.RawMessage, error) {
		var argument Argument
		if err := json.Unmarshal(req.Argument, &argument); err != nil {
			return nil, fmt.Errorf("read the argument of %s: %w", req.Action, err)
		}
		return encoded(method(operator, ctx, argument))
	}
}

func withoutArgument[Result any](method func(Operator, context.Context) (Result, error)) action {
	return func(ctx context.Context, operator Operator, _ callRequest) (json.RawMessage, error) {
		return encoded(method(operator, ctx))
	}
}

func encoded(result any, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// dispatch runs the action that a request names.
func dispatch(ctx context.Context, operator Operator, req callRequest) (result json.RawMessage, err error) {
	do, known := actions[req.Action]
	if !known {
		return nil, remedy.Wrap(fmt.Errorf("the running engine does not know %q", req.Action), "restart it with this version of Correo")
	}
	err = bug.Catch(func() (err error) {
		result, err = do(ctx, operator, req)
		return err
	})
	if _, panicked := errors.AsType[*bug.Error](err); panicked {
		return nil, remedy.Wrap(fmt.Errorf("%s failed on %w", req.Action, err), "the engine goes on; please report this")
	}
	return result, err
}
