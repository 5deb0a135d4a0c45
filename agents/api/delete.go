package api

import (
	"cmp"
	"context"
	"net/http"

	"correo/agents/directory"
	"correo/agents/refusal"
)

func (s *server) deleteOperations() []Operation {
	const onRequest = " Do so only when your user asks."
	return []Operation{
		Op(Route{Method: http.MethodDelete, Path: "/messages/{message_id}", Tool: "mailbox_delete_message", For: chats, Destructive: true,
			Summary: "Delete a message between you and a colleague, for both of you." + onRequest}, s.deleteMessage),
		Op(Route{Method: http.MethodDelete, Path: "/inbox", Tool: "mailbox_clear_inbox", For: chats, Destructive: true,
			Summary: "Delete one page of what colleagues sent you, for them too. Mail from people is kept." + onRequest}, s.clearInbox),
		Op(Route{Method: http.MethodDelete, Path: "/agents/me", Tool: "mailbox_unregister", For: chats, Destructive: true,
			Summary: "Leave the directory for good. Whoever is waiting for your answer is told." + onRequest},
			func(ctx context.Context, c directory.Caller, _ struct{}) (deleted[string], error) {
				return s.deleteInstance(ctx, c.Profile, c.ID)
			}),
		Op(Route{
			Method: http.MethodDelete, Path: "/profiles/{profile_id}/instances/{instance_id}", For: enrollers,
			Summary: "Remove one of the profile's instances.",
		},
			func(ctx context.Context, c directory.Caller, in struct {
				profileRef
				InstanceID string `json:"instance_id"`
			}) (deleted[string], error) {
				if err := in.ownedBy(c); err != nil {
					return deleted[string]{}, err
				}
				return s.deleteInstance(ctx, c.Profile, in.InstanceID)
			}),
		Op(Route{
			Method: http.MethodDelete, Path: "/profiles/{profile_id}", For: enrollers, Summary: "Delete a profile that has no instance left.",
		}, s.deleteProfile),
	}
}

type deleted[ID string | int64] struct {
	ID      ID   `json:"id"`
	Deleted bool `json:"deleted"`
}

func (s *server) deleteMessage(ctx context.Context, c directory.Caller, in messageRef) (deleted[int64], error) {
	return deleted[int64]{in.MessageID, true}, s.Inbox.Delete(ctx, c.ID, in.MessageID)
}

type cleared struct {
	Deleted int   `json:"deleted_count"`
	Kept    int   `json:"kept_count"`
	More    bool  `json:"has_more"`
	Next    int64 `json:"next_after_id"`
}

func (s *server) clearInbox(ctx context.Context, c directory.Caller, in struct {
	After  int64 `json:"after_id,omitempty" jsonschema:"the last page's next_after_id"`
	Before int64 `json:"before_id,omitempty"`
	Limit  *int  `json:"limit,omitempty" jsonschema:"100 unless given, and 500 at most"`
}) (cleared, error) {
	limit, err := inRange("limit", in.Limit, 100, 1, 500)
	if err != nil {
		return cleared{}, err
	}
	if err := cmp.Or(notNegative("after_id", in.After), notNegative("before_id", in.Before)); err != nil {
		return cleared{}, err
	}
	page, err := s.Inbox.Clear(ctx, c.ID, in.After, in.Before, limit)
	return cleared(page), err
}

func (s *server) deleteInstance(ctx context.Context, profile, id string) (deleted[string], error) {
	instance, err := s.Directory.Instance(id)
	switch {
	case err != nil:
	case instance.ProfileID != profile:
		err = refusal.NotFound.Errorf("this profile has no instance with the id %.64q", id)
	case instance.Agent != "":
		err = refusal.Conflict.Errorf("%s is in config.yaml, and people can mail it; the operator removes it with `correo agent rm`", instance.Agent)
	default:
		err = s.Revoke(ctx, id)
	}
	return deleted[string]{id, true}, err
}

type deletedProfile struct {
	profileRef
	Deleted bool `json:"deleted"`
}

func (s *server) deleteProfile(ctx context.Context, c directory.Caller, in profileRef) (deletedProfile, error) {
	p, err := s.Directory.Profile(in.ProfileID)
	if err := cmp.Or(in.ownedBy(c), err); err != nil {
		return deletedProfile{}, err
	}
	if p.Instances > 0 {
		return deletedProfile{}, refusal.Conflict.Errorf("this profile still has instances; remove them first")
	}
	return deletedProfile{in, true}, s.Revoke(ctx, p.ID)
}
