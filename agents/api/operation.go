package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"correo/agents/directory"
	"correo/agents/refusal"
)

// Audience is who may call an operation. The zero Audience is nobody.
type Audience struct {
	needs  string // completes "this needs …"
	admits func(directory.Caller) bool
}

// Verifiers are verification tokens, and agents that have the verify grant.
var Verifiers = Audience{"a verification token, or an agent with `verify: true`", func(c directory.Caller) bool { return c.Verify }}

// Turns are the turns that Correo runs.
var Turns = tokensOfKind("the token of a turn, from $CORREO_TOKEN", directory.TurnToken)

var (
	agents    = tokensOfKind("an instance's token", directory.InstanceToken, directory.TurnToken)
	chats     = tokensOfKind("an instance's own token; a turn replies with its output, and ends rather than waits", directory.InstanceToken)
	joiners   = tokensOfKind("the key from `correo agent invite`", directory.JoinKey)
	founders  = tokensOfKind("an instance's own token, or the key from `correo agent invite`", directory.InstanceToken, directory.JoinKey)
	enrollers = tokensOfKind("the profile's enrollment token", directory.EnrollmentToken)
	listers   = tokensOfKind("an instance's token, or the profile's enrollment token", directory.InstanceToken, directory.TurnToken, directory.EnrollmentToken)
	everyone  = Audience{"any token", func(directory.Caller) bool { return true }}
)

func tokensOfKind(needs string, kinds ...directory.TokenKind) Audience {
	return Audience{needs, func(c directory.Caller) bool { return slices.Contains(kinds, c.Kind) }}
}

func (a Audience) includes(c directory.Caller) bool { return a.admits != nil && a.admits(c) }

// Route says where an operation is served, and to whom.
type Route struct {
	// Method and Path are empty for an operation that is only a tool.
	Method string
	Path   string // each {name} is filled into the input's field of that JSON name
	Tool   string // its name in MCP; empty for one that is only a route
	// Summary is the tool's description, so write it for a model.
	Summary string
	Status  int // of success, if not 200
	For     Audience
	// ReadOnly marks a tool without a route as changing nothing. A GET always is.
	ReadOnly bool
	// Destructive asks an MCP client to check with its user first.
	Destructive bool
}

// Operation is one thing that a caller can do. Make it with [Op].
type Operation struct {
	Route
	input, output func() *jsonschema.Schema
	binary        bool // the result is a [rawFile]
	run           func(context.Context, directory.Caller, []byte) (any, error)
}

// Op joins a route to its handler. In and Out are structs, and their schemas
// follow from their tags: a field is required unless it is omitempty or omitzero,
// and a `jsonschema` tag describes it. Fields that the path does not fill come
// from the query of a GET or DELETE, or else from the body. Unknown fields are refused.
//
// A [refusal.Error] from handle is shown to the caller, and any other error is
// not. ctx ends when the caller hangs up; block for at most [MaxWait].
func Op[In, Out any](r Route, handle func(context.Context, directory.Caller, In) (Out, error)) Operation {
	return Operation{
		Route:  r,
		input:  sync.OnceValue(func() *jsonschema.Schema { return withoutNull(schemaOf[In]()) }),
		output: sync.OnceValue(schemaOf[Out]),
		run: func(ctx context.Context, caller directory.Caller, data []byte) (any, error) {
			var in In
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&in); err != nil {
				return nil, invalid(err)
			}
			return handle(ctx, caller, in)
		},
	}
}

func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // a type that JSON cannot carry, which the first test finds
	}
	return schema
}

// withoutNull gives each optional field one type, since some models' APIs refuse
// a list of them. Null is still read as absent.
func withoutNull(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	if s.Type == "object" && s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range s.Properties {
		withoutNull(property)
	}
	withoutNull(s.Items)
	return s
}

func (op Operation) hasBody() bool {
	return op.Method != http.MethodGet && op.Method != http.MethodDelete
}

func (op Operation) status() int { return cmp.Or(op.Status, http.StatusOK) }

// arguments are an input's fields, wherever they came from.
type arguments map[string]json.RawMessage

// call is the one way into an operation, from HTTP and from MCP. Nothing is read
// from a caller who may not call it.
func (op Operation) call(ctx context.Context, caller directory.Caller, read func() (arguments, error)) (_ any, err error) {
	// The SDK runs tools in goroutines of its own, where a panic would stop the mail.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v", cmp.Or(op.Path, op.Tool), cause)
		}
	}()
	if !op.For.includes(caller) {
		return nil, refusal.Forbidden.Errorf("this needs %s", op.For.needs)
	}
	args, err := read()
	if err != nil {
		return nil, err
	}
	schema := op.input()
	for name := range args {
		if schema.Properties[name] == nil {
			return nil, refusal.Invalid.Errorf("there is no field %.64q; this takes %s", name, cmp.Or(strings.Join(schema.PropertyOrder, ", "), "none"))
		}
	}
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range schema.Required {
		if args[name] == nil {
			return nil, refusal.Invalid.Errorf("%s is required", name)
		}
	}
	data, err := json.Marshal(args)
	if err != nil {
		return nil, invalid(err)
	}
	return op.run(ctx, caller, data)
}

func parseArguments(data []byte) (arguments, error) {
	args := arguments{}
	data = bytes.TrimSpace(data)
	if len(data) == 0 || string(data) == "null" {
		return args, nil
	}
	if data[0] != '{' {
		return nil, refusal.Invalid.Errorf("the input must be a JSON object")
	}
	if err := json.Unmarshal(data, &args); err != nil {
		return nil, invalid(err)
	}
	return args, nil
}

// jsonValue turns text from a URL into JSON of the wanted type. What does not fit
// stays a string, for the decoder to refuse by the field's name.
func jsonValue(text, wanted string) json.RawMessage {
	if truth, err := strconv.ParseBool(text); err == nil && wanted == "boolean" {
		return strconv.AppendBool(nil, truth)
	}
	if (wanted == "integer" || wanted == "number") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

func invalid(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return refusal.Invalid.Errorf("%s cannot take this value (%.40s); give it as the schema says, or leave it out", field, wrong.Value)
	}
	return refusal.Invalid.Errorf("read the input: %.200s", strings.TrimPrefix(err.Error(), "json: "))
}
