package operator

import (
	"context"
	"slices"
	"strings"

	"correo/agents/base/textutil"
	"correo/mail/control"
	"correo/mail/feed"
)

// What a search shows beside conversations.
const (
	peopleFound = 5
	dropsFound  = 20
)

func (o *Drops) SearchMail(ctx context.Context, words string) (control.FoundMail, error) {
	found := control.FoundMail{People: []string{}, Dropped: []control.Mail{}}
	if strings.TrimSpace(words) == "" {
		return found, nil
	}
	senders, err := o.requests.Senders(ctx)
	if err != nil {
		return found, err
	}
	for _, person := range slices.Concat(o.settings.Fresh(ctx).Allow, senders) {
		isNew := !slices.Contains(found.People, person) && !strings.HasPrefix(person, "*@")
		if isNew && len(found.People) < peopleFound && textutil.HasWords(person, words) {
			found.People = append(found.People, person)
		}
	}
	dropped := o.feed.Samples(func(s feed.Sample) bool { return s.Request == 0 && textutil.HasWords(s.From+" "+s.Subject, words) })
	for _, sample := range dropped[:min(len(dropped), dropsFound)] {
		found.Dropped = append(found.Dropped, droppedMail(sample))
	}
	return found, nil
}
