package receipt

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/agents/refusal"
)

// The number of receipts in one answer, by default and at most.
const (
	usualPage   = 50
	largestPage = 1000
)

// longestWait leaves room to answer within the API's limit.
const longestWait = api.MaxWait - 500*time.Millisecond

type runRequest struct {
	RunID string `json:"run_id"`
}

type waitRequest struct {
	RunID       string   `json:"run_id"`
	WaitSeconds *float64 `json:"wait_seconds,omitempty" jsonschema:"how long to wait; 25 at most, and by default"`
}

type listRequest struct {
	Limit int `json:"limit,omitempty" jsonschema:"50 by default, 1000 at most"`
}

type receiptList struct {
	Receipts []Receipt `json:"receipts"`
}

// Operations returns the HTTP routes and MCP tools of verification.
func (s *Service) Operations() []api.Operation {
	return []api.Operation{
		api.Op(api.Route{
			Method: http.MethodPost, Path: "/verify/runs", Tool: "verify_start", Status: http.StatusCreated, For: api.Verifiers,
			Summary: "Get a fresh email address for one sign-up, login or reset that you are testing. Call this before you make the " +
				"application send its mail, give the application the address, then call verify_sent and verify_wait.",
		}, func(ctx context.Context, c directory.Caller, spec Spec) (Run, error) {
			return s.Start(ctx, ownerOf(c), spec)
		}),
		api.Op(api.Route{
			Method: http.MethodPost, Path: "/verify/runs/{run_id}/sent", Tool: "verify_sent", For: api.Verifiers,
			Summary: "Record that the application said it sent the mail, so that a timeout can tell not_visible from not_sent.",
		}, func(ctx context.Context, c directory.Caller, in runRequest) (Receipt, error) {
			return s.Sent(ctx, ownerOf(c), in.RunID)
		}),
		api.Op(api.Route{
			Method: http.MethodGet, Path: "/verify/runs/{run_id}/wait", Tool: "verify_wait", For: api.Verifiers,
			Summary: "Wait for a run's receipt. If receipt.decision is pending, call again. If it is accepted, use the link or code " +
				"beside it now: it is erased a minute later. Any other decision is final: report its cause and reason, and do not retry the run.",
		}, s.serveWait),
		api.Op(api.Route{
			Method: http.MethodGet, Path: "/verify/runs/{run_id}", Tool: "verify_show", For: api.Verifiers,
			Summary: "Get a run's receipt as it stands, without its link or code. It is safe to attach to a test result.",
		}, func(ctx context.Context, c directory.Caller, in runRequest) (Receipt, error) {
			return s.Get(ctx, ownerOf(c), in.RunID)
		}),
		api.Op(api.Route{
			Method: http.MethodGet, Path: "/verify/runs", Tool: "verify_list", For: api.Verifiers,
			Summary: "List your receipts, the newest first.",
		}, s.serveList),
		api.Op(api.Route{
			Method: http.MethodGet, Path: "/verify/stats", For: api.Verifiers,
			Summary: "Sum up your receipts: the share accepted, the time to the first message, and failures by cause.",
		}, func(ctx context.Context, c directory.Caller, _ struct{}) (Stats, error) {
			return s.Stats(ctx, ownerOf(c))
		}),
	}
}

// ownerOf has a prefix, so that no name makes a caller the [Operator].
func ownerOf(c directory.Caller) string {
	if c.Profile == "" {
		return "token:" + c.ID
	}
	return "agent:" + c.ID
}

func (s *Service) serveWait(ctx context.Context, c directory.Caller, in waitRequest) (Result, error) {
	patience := longestWait
	if in.WaitSeconds != nil && *in.WaitSeconds < patience.Seconds() {
		patience = time.Duration(max(*in.WaitSeconds, 0) * float64(time.Second))
	}
	return s.Wait(ctx, ownerOf(c), in.RunID, patience)
}

func (s *Service) serveList(ctx context.Context, c directory.Caller, in listRequest) (receiptList, error) {
	if in.Limit < 0 || in.Limit > largestPage {
		return receiptList{}, refusal.Invalid.Errorf("limit must be between 1 and %d", largestPage)
	}
	receipts, err := s.List(ctx, ownerOf(c), cmp.Or(in.Limit, usualPage))
	return receiptList{receipts}, err
}
