package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"correo/agents/base/bug"
	"correo/agents/base/remedy"
)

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
