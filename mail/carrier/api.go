package carrier

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"correo/agents/base/remedy"
	"correo/mail/account/endpoint"
	"correo/mail/account/signin"
)

const (
	requestTimeout = time.Minute
	maxResponse    = 16 << 20 // Postmark's dump holds a whole message
	maxWait        = 24 * time.Hour
)

// api is what the HTTP carriers share.
type api struct {
	service Service
	base    string
	domain  string
	key     func() (string, error)

	authorize func(r *http.Request, key string)
	// explain reads an error's text from its body, and corrects the kind that its status suggests.
	explain func(r *response, kind Kind) (string, Kind)
}

func (a *api) Name() string { return a.service.Name }

type request struct {
	method, path string
	header       http.Header
	body         []byte
}

func get(path string) request { return request{http.MethodGet, path, http.Header{}, nil} }

func post[T any](path string, payload T) request {
	body, _ := json.Marshal(payload) // payloads are plain structs, which cannot fail
	return request{http.MethodPost, path, http.Header{"Content-Type": {"application/json"}}, body}
}

type response struct {
	status int
	header http.Header
	body   []byte
	key    string
}

// decode reads as much of the body as fits into v, and reports whether it all did.
func (r *response) decode(v any) bool { return json.Unmarshal(r.body, v) == nil }

// quote makes a carrier's words fit to show.
func (r *response) quote(words string) string {
	basic := base64.StdEncoding.EncodeToString([]byte("api:" + r.key))
	return tidy(strings.NewReplacer(basic, "[secret]", r.key, "[secret]").Replace(words))
}

func (r *response) forbidden() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
}

// call makes one request. Any status but 2xx is an error; the response is never
// nil, so that a caller can make an exception.
func (a *api) call(ctx context.Context, q request) (*response, error) {
	r := &response{}
	var err error
	if r.key, err = a.readKey(); err != nil {
		return r, err
	}
	if len(q.body) > a.service.maxMB<<20 { // a server may cut such a request off, which would look like an outage
		return r, a.fail(Rejected, "the mail is %.1f MB once encoded, and the limit is %d MB", float64(len(q.body))/(1<<20), a.service.maxMB)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+time.Duration(len(q.body)/slowestUpload)*time.Second)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	out, err := http.NewRequestWithContext(ctx, q.method, a.base+q.path, bytes.NewReader(q.body))
	if err != nil {
		return r, a.fail(Broken, "%w", err)
	}
	out.Header = q.header.Clone()
	out.Header.Set("Accept", "application/json")
	out.Header.Set("User-Agent", "correo")
	a.authorize(out, r.key)

	in, err := endpoint.Client.Do(out)
	if err == nil {
		defer in.Body.Close()
		r.status, r.header = in.StatusCode, in.Header
		r.body, err = io.ReadAll(io.LimitReader(in.Body, maxResponse))
	}
	switch {
	case err != nil && connected.Load():
		return r, a.fail(Later, "%s", r.quote(inPlainWords(out.URL, err)))
	case err != nil:
		return r, a.fail(Unavailable, "%s", r.quote(inPlainWords(out.URL, err)))
	case r.status/100 != 2:
		return r, a.errorOf(r)
	}
	return r, nil
}

// fetch is call for an answer in JSON.
func (a *api) fetch(ctx context.Context, q request, into any) (*response, error) {
	r, err := a.call(ctx, q)
	if err == nil && !r.decode(into) {
		err = a.unexpectedAnswer()
	}
	return r, err
}

func (a *api) readKey() (string, error) {
	key, err := a.key()
	switch key = strings.TrimSpace(key); {
	case err != nil:
		return "", a.fail(Broken, "%w", err)
	case key == "":
		return "", a.broken("the key is empty", "store it with `correo secret set`")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", a.broken("the key holds a space or an odd character", "copy it again and store it with `correo secret set`")
	}
	return key, nil
}

func (a *api) fail(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(a.service.Name+": "+format, args...)}
}

// unexpectedAnswer is a 2xx that is not from the carrier. Its body is not quoted, since
// some answers hold other keys.
func (a *api) unexpectedAnswer() *Error {
	return a.broken(fmt.Sprintf("%s did not answer as %s's API does", a.base, a.service.Title), "check the carrier's url")
}

func (a *api) errorOf(r *response) *Error {
	if r.status/100 == 3 {
		return a.broken(fmt.Sprintf("%s redirects (%d), and the key is not sent on", a.base, r.status), "check the carrier's url")
	}
	words, kind := a.explain(r, kindOf(r.status))
	if words == "" && !bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("<")) {
		words = string(r.body)
	}
	failure := a.fail(kind, "%s (%d)", r.quote(cmp.Or(strings.TrimSpace(words), http.StatusText(r.status))), r.status)
	failure.Wait = r.wait(words)
	if failure.Wait > 0 && kind == Later {
		failure.Kind = Unavailable
	}
	return failure
}

func kindOf(status int) Kind {
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return Unavailable
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
		return Broken
	case http.StatusRequestTimeout:
		return Later
	}
	if status >= 500 {
		return Later
	}
	return Rejected
}

// wait is how long the carrier asks to be left alone, however it says so.
func (r *response) wait(words string) time.Duration {
	asked := readWait(r.header.Get("Retry-After"))
	if r.status == http.StatusTooManyRequests {
		_, after, _ := strings.Cut(strings.ToLower(words), "try again ")
		_, after, _ = strings.Cut(after, " ") // "in" or "after"
		asked = cmp.Or(asked, readWait(r.header.Get("X-RateLimit-Reset")), readWait(strings.ToUpper(strings.TrimSuffix(after, "."))))
	}
	return min(asked, maxWait)
}

// readWait reads seconds to wait, or the time to wait until: a date, or Unix
// seconds or milliseconds.
func readWait(text string) time.Duration {
	until, err := time.Parse(time.RFC1123, text)
	if err != nil {
		number, unit, _ := strings.Cut(text, " ")
		n, err := strconv.ParseFloat(number, 64)
		switch {
		case errors.Is(err, strconv.ErrSyntax) || !(n > 0):
			return 0
		case strings.HasPrefix(unit, "MIN"):
			return time.Duration(min(n, 1e6) * float64(time.Minute))
		case n < 1e9:
			return time.Duration(n * float64(time.Second))
		case n < 1e12:
			n *= 1000
		}
		until = time.UnixMilli(int64(min(n, 1e14)))
	}
	return max(0, time.Until(until))
}

// broken is a fault of the key or the account, with what would fix it.
func (a *api) broken(cause, step string) *Error {
	failure := a.fail(Broken, "%s", cause)
	failure.Err = remedy.Wrap(failure.Err, "%s", step)
	return failure
}

// inPlainWords leaves out the request, and the network's own terms where there are plainer ones.
func inPlainWords(to *url.URL, err error) string {
	if plain := signin.Unreachable(to.Hostname(), to.Host, err); plain != nil {
		return plain.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return "could not reach " + to.Host + ": " + err.Error()
}
