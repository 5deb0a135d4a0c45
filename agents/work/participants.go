package work

import (
	"context"
	"slices"

	"correo/agents/store"
)

// Part is the part that someone has had in a conversation.
type Part struct {
	Thread string
	// Report is the one message that they were sent, if they have written nothing. Otherwise it is 0, and all of it is theirs.
	Report int64
}

// SharedParts lists the conversations of a request's agent in which all who asked for it have taken part, the latest first.
func SharedParts(ctx context.Context, q store.Querier, request int64) (shared []Part, err error) {
	askers, err := Askers(ctx, q, request)
	if err != nil {
		return nil, err
	}
	for i, asker := range askers {
		own, err := partsOf(ctx, q, asker)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			own = inCommon(own, shared)
		}
		shared = own
	}
	return shared, nil
}

func inCommon(parts, others []Part) (common []Part) {
	for _, part := range parts {
		if i := slices.IndexFunc(others, func(other Part) bool { return other.Thread == part.Thread }); i >= 0 {
			common = append(common, Part{part.Thread, max(part.Report, others[i].Report)})
		}
	}
	return common
}

// partsOf counts a person's bookings as theirs. What a colleague asks for someone else's
// sake is that person's, so the colleague gets none of it when it next asks for another.
func partsOf(ctx context.Context, q store.Querier, asker Request) ([]Part, error) {
	const (
		wrote = `from_id = ?2 AND (from_kind = ?3 OR ?4 AND from_kind IN ('email', 'booking'))
			AND (from_kind != 'instance' OR (SELECT stems_from FROM messages WHERE id = requests.id) = 0)`
		wasSent = `?4 AND answer > 0 AND EXISTS (SELECT 1 FROM deliveries WHERE request = id AND recipient = ?2 COLLATE NOCASE)`
	)
	return store.All(ctx, q, func(row store.Row) (p Part, err error) {
		err = row.Scan(&p.Thread, &p.Report)
		return p, err
	}, `SELECT thread, min(iif(`+wrote+`, 0, answer)) FROM requests WHERE agent = ?1 AND (`+wrote+` OR `+wasSent+`)
		GROUP BY thread ORDER BY max(id) DESC`, asker.Agent, asker.From.ID, asker.From.Kind, asker.From.Kind.Person())
}
