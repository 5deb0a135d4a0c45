package schedule

import (
	"context"
	"net/http"
	"slices"
	"time"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/agents/refusal"
	"correo/agents/work"
)

// booked is a booking as its agent sees it.
type booked struct {
	ID     string    `json:"id"`
	When   string    `json:"when"`
	Next   time.Time `json:"next,omitzero"`
	Prompt string    `json:"prompt"`
	For    string    `json:"for,omitempty"`
}

func bookedOf(s Schedule) booked { return booked{s.Name, s.When, s.Next, s.Prompt, s.Owner} }

type bookings struct {
	Now       string   `json:"now"`
	Schedules []booked `json:"schedules"`
}

type named struct {
	ID string `json:"id"`
}

// Operations returns the HTTP routes and MCP tools with which a turn books.
func (s *Service) Operations() []api.Operation {
	return []api.Operation{
		api.Op(api.Route{
			Method: http.MethodPost, Path: "/schedules", Tool: "schedule_add", Status: http.StatusCreated, For: api.Turns,
			Summary: "Book a later or repeated run of yourself, when the person who mailed you asks for a reminder or a regular report. " +
				"Its output is mailed to that person alone. Correo tells them what was booked and how to end it. One booking a turn. " +
				"A run that is booked with at always mails them: if it fails or says nothing, they get your prompt itself.",
		}, func(ctx context.Context, c directory.Caller, b Booking) (booked, error) {
			made, err := s.Book(ctx, c.Turn.Request, b)
			return bookedOf(made), err
		}),
		api.Op(api.Route{
			Method: http.MethodGet, Path: "/schedules", Tool: "schedule_list", For: api.Turns,
			Summary: "Get the current date and time, and the bookings of the person whom you are working for.",
		}, func(ctx context.Context, c directory.Caller, _ struct{}) (bookings, error) {
			own, err := s.ofAskers(ctx, c.Turn.Request)
			out := bookings{Now: s.Now().Format("Monday 2006-01-02T15:04Z07:00"), Schedules: []booked{}}
			for _, one := range own {
				out.Schedules = append(out.Schedules, bookedOf(one))
			}
			return out, err
		}),
		api.Op(api.Route{
			Method: http.MethodDelete, Path: "/schedules/{id}", Tool: "schedule_cancel", For: api.Turns,
			Summary: "End one of the bookings that schedule_list shows.",
		}, func(ctx context.Context, c directory.Caller, in named) (named, error) {
			own, err := s.ofAskers(ctx, c.Turn.Request)
			if err != nil {
				return in, err
			}
			if !slices.ContainsFunc(own, func(one Schedule) bool { return one.Name == in.ID }) {
				return in, refusal.NotFound.Errorf("this person has no booking %.60q", in.ID)
			}
			return in, s.EndBooking(ctx, in.ID)
		}),
	}
}

// ofAskers lists the bookings of those whom a turn answers. Only a person has any.
func (s *Service) ofAskers(ctx context.Context, request int64) (all []Schedule, err error) {
	askers, err := work.Askers(ctx, s.DB, request)
	if err != nil {
		return nil, err
	}
	for _, asker := range askers {
		if !asker.From.Kind.Person() {
			continue
		}
		own, err := BookingsOf(ctx, s.DB, asker.From.ID)
		if err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	return all, nil
}
