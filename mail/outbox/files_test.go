package outbox

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"correo/agents/attachment"
	"correo/agents/store"
	"correo/mail/carrier"
	"correo/mail/reply"
)

func (r *rig) queueWithFile(id string) {
	with := item(id)
	with.Mail.Files = []attachment.File{{Name: "fix.js", Data: []byte("1")}}
	r.write(func(tx *store.Tx) error { return r.enqueue(tx, with) })
}

const blocked = "552 5.7.0 This message was blocked"

func TestARefusedFileDoesNotLoseTheAnswer(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.answer, func(_ context.Context, m reply.Mail) error {
			if len(m.Files) > 0 {
				return &carrier.Error{Kind: carrier.Rejected, Err: errors.New(blocked)}
			} else if !strings.Contains(m.Markdown, "without `fix.js`") || !strings.HasSuffix(m.Markdown, "Done.") {
				r.t.Errorf("sent %q", m.Markdown)
			}
			return nil
		})
		r.queueWithFile("a")
		r.after(time.Hour)
		r.is("a", Accepted, "sent without its files: "+blocked)
		r.expect("send", "a@0s text.a@0s")
		r.expect("renamed", "a>text.a@0s")
		r.expect("copy", "text.a:true@2s")
	})
}

func TestARefusedRecipientIsNotTriedWithoutFiles(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.answer, func(context.Context, reply.Mail) error {
			return &carrier.Error{Kind: carrier.Rejected, Recipient: true, Err: errors.New("no such user")}
		})
		r.queueWithFile("a")
		r.is("a", Failed, "no such user")
		r.expect("send", "a@0s")
	})
}

func TestABounceOverFilesIsSentAgainOnce(t *testing.T) {
	scenario(t, func(r *rig) {
		bounce := func(id, reason string) {
			r.write(func(tx *store.Tx) error {
				_, err := r.Bounced(tx, Report{MessageIDs: []string{id}, Reason: reason, Delayed: false})
				return err
			})
		}
		r.queueWithFile("a")
		bounce("a", blocked)
		bounce("a", blocked)
		r.is("a", Accepted, "without its files")
		bounce("text.a", blocked)
		if err := r.retry(r.is("a", Bounced, blocked).ID); err != nil {
			r.t.Fatal(err)
		}
		r.after(0)
		bounce("a", "550 5.1.1 no such user")
		r.is("a", Bounced, "no such user")
		r.expect("send", "a@0s text.a@0s a@0s")
	})
}
