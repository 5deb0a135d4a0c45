package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
)

// chatError is an endpoint's error. Without a status, it was not reached.
type chatError struct {
	status  int
	message string
	wait    time.Duration
}

// errorIn reads an "error" field, which is an object or a string. Inside a 200,
// its code stands for the status.
func errorIn(field json.RawMessage, status int) *chatError {
	if len(field) == 0 || string(field) == "null" {
		return nil
	}
	e := loosejson.Decode[struct {
		Code    int
		Message string
	}](field)
	if status == http.StatusOK {
		status = cmp.Or(e.Code, status)
	}
	return &chatError{status: status, message: cmp.Or(e.Message, loosejson.Decode[string](field), string(field))}
}

func (e *chatError) Error() string {
	if e.status == 0 {
		return e.message
	}
	return fmt.Sprintf("the endpoint answered %d: %s", e.status, e.message)
}

var (
	noImages = lazyregexp.New(`(?i)\bimage|\bvision|multi-?modal`)
	noTools  = lazyregexp.New(`(?i)support.{0,20}(tool|function)|(tool|function).{0,40}(support|requires)`)
)

func (e *chatError) overflows() bool {
	return e.status == http.StatusRequestEntityTooLarge || saysTooLong().MatchString(e.message) && !saysPassing().MatchString(e.message)
}

// lacksCredit believes the words of a 429 only without a time to wait, since Google words a rate limit the same way.
func (e *chatError) lacksCredit() bool {
	return e.status == http.StatusPaymentRequired || saysOutOfCredit().MatchString(e.message) && e.wait == 0 && !saysPassing().MatchString(e.message)
}

func (e *chatError) lacksTools() bool { return noTools().MatchString(e.message) }

// rejectsImages is true of any refusal of the request itself, since endpoints word
// this one in many ways. Some servers of local models answer it with a 500.
func (e *chatError) rejectsImages() bool {
	badInput := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity}
	return slices.Contains(badInput, e.status) && !e.lacksTools() ||
		noImages().MatchString(e.message)
}

func (e *chatError) temporary() bool {
	busy := e.status == 0 || e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout || e.status >= 500
	return busy && !e.lacksCredit() && !e.overflows() && !e.lacksTools() && !noImages().MatchString(e.message)
}

func (e *chatError) explain() *Error {
	if e.lacksCredit() {
		return outOfCredit(e.Error())
	}
	if e.overflows() {
		return contextTooLong(e.Error())
	}
	switch e.status {
	case 0:
		return &Error{Cause: "could not reach its model", Detail: e.Error() + "; check that it is running, and the model's url"}
	case http.StatusUnauthorized, http.StatusForbidden:
		return signedOut(e.Error() + "; check the secret that the model's key names")
	case http.StatusNotFound:
		return &Error{Cause: "got an error from its model", Detail: e.Error() + "; check the model's name, and its url, which usually ends in /v1"}
	}
	return &Error{Cause: "got an error from its model", Detail: e.Error()}
}
