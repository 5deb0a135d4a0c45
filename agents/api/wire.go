package api

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
)

// The shapes here are Agent Mailbox's, with Unix floats for times. What Correo
// adds comes last in each.

type agent struct {
	ID           string `json:"id"`
	InstanceID   string `json:"instance_id"`
	Name         string `json:"name"`
	InstanceName string `json:"instance_name"`
	Kind         string `json:"kind"`
	Project      string `json:"project"`
	ProfileID    string `json:"profile_id"`
	directory.Card
	Online    bool     `json:"online"`
	CreatedAt float64  `json:"created_at"`
	LastSeen  *float64 `json:"last_seen"`
	Wakeable  bool     `json:"wakeable" jsonschema:"Correo starts it when a request arrives, online or not"`
}

func agentOf(in directory.Instance) agent {
	return agent{
		ID: in.ID, InstanceID: in.ID, Name: in.Name, InstanceName: in.InstanceName, Kind: in.Kind, Project: in.Project, ProfileID: in.ProfileID,
		Card: in.Card, Online: in.Online, CreatedAt: unix(in.CreatedAt), LastSeen: optional(unix(in.LastSeen)), Wakeable: in.Wakeable,
	}
}

type profile struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Project string `json:"project"`
	directory.Card
	CreatedAt float64 `json:"created_at"`
	Instances int     `json:"instances_count"`
}

func profileOf(p directory.Profile) profile {
	return profile{ID: p.ID, Name: p.Name, Kind: p.Kind, Project: p.Project, Card: p.Card, CreatedAt: unix(p.CreatedAt), Instances: p.Instances}
}

// Message is a message as HTTP and MCP show it.
type Message struct {
	ID              int64        `json:"id"`
	From            string       `json:"from_agent_id" jsonschema:"an instance's id, or an email address: see from_kind"`
	To              string       `json:"to_agent_id"`
	Subject         string       `json:"subject"`
	Text            string       `json:"text"`
	Thread          int64        `json:"thread_id" jsonschema:"the id of the thread's first message"`
	InReplyTo       *int64       `json:"in_reply_to"`
	Type            inbox.Type   `json:"message_type"`
	Status          inbox.Status `json:"status"`
	StatusNote      string       `json:"status_note"`
	ShareSubject    bool         `json:"share_subject"`
	Fingerprint     *string      `json:"request_fingerprint"`
	Attachments     []FileInfo   `json:"attachments"`
	AttachmentCount int          `json:"attachment_count"`
	HasImages       bool         `json:"has_images"`
	HasFiles        bool         `json:"has_files" jsonschema:"it has an attachment that is not an image"`
	CreatedAt       float64      `json:"created_at"`
	UpdatedAt       float64      `json:"updated_at"`
	CreatedAtISO    string       `json:"created_at_iso"`
	UpdatedAtISO    string       `json:"updated_at_iso"`
	AcknowledgedAt  *float64     `json:"acknowledged_at"`
	Replayed        bool         `json:"delivery_replayed,omitempty"`

	FromKind inbox.PartyKind `json:"from_kind" jsonschema:"instance (a colleague), email (a person on the operator's list), operator, script or schedule (the operator's own), or booking (a person's)"`
	FromName string          `json:"from_name"`
	ToKind   inbox.PartyKind `json:"to_kind"`
	Notice   bool            `json:"notice,omitempty" jsonschema:"the words are Correo's, and say why there is no answer"`
	Hops     int             `json:"hops"`
}

// FileInfo describes an attachment.
type FileInfo struct {
	Index     int    `json:"index"`
	Name      string `json:"filename"`
	MediaType string `json:"media_type"`
	Size      int    `json:"size_bytes"`
}

func (s *server) messageOf(m inbox.Message) Message {
	out := Message{
		ID: m.ID, From: m.From.ID, To: m.To.ID, Subject: m.Subject, Text: m.Text, Thread: m.Root, InReplyTo: optional(m.InReplyTo),
		Type: m.Type, Status: m.Status, StatusNote: m.StatusNote, ShareSubject: m.ShareSubject, Fingerprint: optional(m.Fingerprint),
		Attachments: []FileInfo{}, AttachmentCount: len(m.Files),
		CreatedAt: unix(m.CreatedAt), UpdatedAt: unix(m.UpdatedAt), AcknowledgedAt: optional(unix(m.AcknowledgedAt)),
		CreatedAtISO: m.CreatedAt.UTC().Format(time.RFC3339), UpdatedAtISO: m.UpdatedAt.UTC().Format(time.RFC3339),
		Replayed: m.Replayed, FromKind: m.From.Kind, FromName: m.From.ID, ToKind: m.To.Kind, Notice: m.Notice, Hops: m.Hops,
	}
	if from, err := s.Directory.Instance(m.From.ID); err == nil {
		out.FromName = from.InstanceName
	}
	for i, f := range m.Files {
		out.Attachments = append(out.Attachments, FileInfo{i, f.Name, f.MediaType, f.Size})
		image := strings.HasPrefix(f.MediaType, "image/")
		out.HasImages, out.HasFiles = out.HasImages || image, out.HasFiles || !image
	}
	return out
}

type upload struct {
	Name      string `json:"filename"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data_base64"`
}

func attachmentsOf(uploads []upload) ([]attachment.File, error) {
	var files []attachment.File
	for i, u := range uploads {
		data, err := base64.StdEncoding.DecodeString(u.Data)
		if err != nil {
			return nil, refusal.Invalid.Errorf("data_base64 of attachment %d is not base64", i)
		}
		files = append(files, attachment.File{Name: u.Name, MediaType: u.MediaType, Data: data})
	}
	return files, nil
}

func unix(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMicro()) / 1e6
}

// optional shows a zero value as null.
func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func convertAll[From, To any](all []From, convert func(From) To) []To {
	out := make([]To, len(all))
	for i, v := range all {
		out[i] = convert(v)
	}
	return out
}

// inRange returns a field's value, or usual if it is absent.
func inRange[N int | float64](field string, given *N, usual, least, most N) (N, error) {
	n := *cmp.Or(given, &usual)
	if n < least || n > most {
		return 0, refusal.Invalid.Errorf("%s must be from %v to %v", field, least, most)
	}
	return n, nil
}

func pageSize(limit *int) (int, error) { return inRange("limit", limit, 50, 1, 200) }

func notNegative(field string, n int64) error {
	if n < 0 {
		return refusal.Invalid.Errorf("%s cannot be negative", field)
	}
	return nil
}
