package carrier

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/emersion/go-smtp"

	"correo/agents/base/lazyregexp"
)

type step int

const (
	atSignIn step = iota
	atSender
	atRecipient
	atData
)

// stepError is a failure at one step of the dialogue. Without a code, the
// connection failed.
type stepError struct {
	step     step
	code     int
	enhanced smtp.EnhancedCode
	words    string
}

func (e *stepError) Error() string { return e.words }

func (c *session) failedAt(step step, err error) *stepError {
	e := &stepError{step: step, words: err.Error()}
	if answer, ok := errors.AsType[*smtp.SMTPError](err); ok {
		e.code, e.enhanced, e.words = answer.Code, answer.EnhancedCode, fmt.Sprint(answer.Code, " ", answer.Message)
		if n := e.enhanced; n[0] > 0 {
			e.words = fmt.Sprintf("%d %d.%d.%d %s", e.code, n[0], n[1], n[2], answer.Message)
		}
	} else if errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) {
		e.words = "no answer in time"
	}
	e.words = tidy(c.credential.Scrub(e.words))
	return e
}

// Enhanced status codes: RFC 3463, Gmail's use of 5.4.5 and Zoho's of 5.4.6.
var (
	noSuchRecipient = smtp.EnhancedCode{5, 1, 1}
	overDailyLimit  = smtp.EnhancedCode{5, 4, 5}
	zohoBlock       = smtp.EnhancedCode{5, 4, 6} // elsewhere, a routing loop
)

func (e *stepError) tooLarge() bool { return e.code == 552 || e.enhanced == smtp.EnhancedCode{5, 3, 4} }

// quotaSpent reports whether the account may send no more for now.
func (e *stepError) quotaSpent() bool {
	return e.enhanced == overDailyLimit ||
		mentions(e.words, "submissionquotaexceeded", "submission.exception:quotaexceeded", "outboundspamexception", "refusequota",
			"sending quota", "sending limit")
}

// accountBlocked reports whether the provider has stopped the account from sending.
func (e *stepError) accountBlocked() bool {
	code := e.enhanced
	throttled := code[0] == 5 && code[1] == 2 && 251 <= code[2] && code[2] <= 255 // Microsoft, after repeated errors
	return throttled || code == zohoBlock && !mentions(e.words, "loop") || mentions(e.words, "bad outbound sender")
}

var blamesGreeting = lazyregexp.New(`(?i)(?:^|[\s/])(?:helo|ehlo)(?:[\s/:]|$)|client host rejected`)

// greetingRefused reports whether the server takes nothing from this client. Postfix and Exim
// say so only at MAIL or RCPT.
func (e *stepError) greetingRefused() bool {
	return e.code != 0 && blamesGreeting().MatchString(e.words)
}

// blocksAll reports whether every mail would meet the same refusal, and if so what may end that.
func (e *stepError) blocksAll() (remedy string, blocked bool) {
	switch {
	case e.quotaSpent():
		return "answers wait until the provider allows more; a carrier has higher limits", true
	case e.accountBlocked():
		return "answers wait until the provider lifts its block; `correo outbox retry --all` tries them at once", true
	case e.greetingRefused():
		return "answers wait until the server accepts this client's greeting; ask its administrator, or send through a carrier", true
	}
	return "", false
}

// mayConcernSender is generous: Postfix refuses a sender only at RCPT, Microsoft
// and iCloud after DATA, and Yahoo without saying why.
func (e *stepError) mayConcernSender() bool {
	_, blocked := e.blocksAll()
	return e.code >= 500 && !e.tooLarge() && e.enhanced != noSuchRecipient && !blocked
}

func (e *stepError) kind() Kind {
	_, blocked := e.blocksAll()
	switch {
	case blocked:
		return Broken
	case e.code == closing:
		return Unavailable
	case e.code < 500:
		return Later
	case e.tooLarge():
		return Rejected
	case e.step == atSender || e.code == 530 || mentions(e.words, "sender address rejected", "sendasdenied", "not one of your addresses"):
		return Broken
	}
	return Rejected
}

func mentions(words string, phrases ...string) bool {
	words = strings.ToLower(words)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
}
