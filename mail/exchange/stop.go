package exchange

import (
	"fmt"
	"maps"
	"slices"

	"correo/agents/base/textutil"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/mail/post"
	"correo/mail/reply"
	"correo/mail/thread"
)

// stop ends the work and the bookings of the conversation, and says which. It is "" if there were none.
func (e *Exchange) stop(a *arrival) (string, error) {
	all, err := a.threadsToStop()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, agent := range slices.Sorted(maps.Keys(all)) {
		threads := all[agent]
		ended, running, err := e.schedules.Stop(a.tx, a.From.String(), threads)
		if err != nil {
			return "", err
		}
		for _, booking := range ended {
			lines = append(lines, "The booking "+post.DescribeBooking(booking)+".")
		}
		stopped, err := e.work.Stop(a.tx, agent, append(threads, running...), a.From.String())
		if err != nil {
			return "", err
		}
		for _, s := range stopped {
			line := describeStopped(agent, s)
			if s.Was == work.Asking && slices.Contains(a.agentsWith(diffWord), agent) {
				line += " What it has changed so far is kept, and /diff sends it."
			}
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return "", nil
	}
	return "Stopped:\n\n" + textutil.Bullets(lines, 20), nil
}

// threadsToStop lists, by agent, the mail's own conversations. After "/stop all", it adds each where its sender has something open.
func (a *arrival) threadsToStop() (all map[string][]string, err error) {
	all = map[string][]string{}
	for _, agent := range a.Agents {
		if all[agent], err = thread.Ancestors(a.ctx, a.tx, agent, a.Header); err != nil {
			return nil, err
		}
	}
	if !a.words.everywhere {
		return all, nil
	}
	requests, err := work.OpenFrom(a.tx, a.From.String())
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		all[r.Agent] = append(all[r.Agent], r.Thread)
	}
	booked, err := schedule.BookedThreads(a.tx, a.From.String())
	for agent, threads := range booked {
		all[agent] = append(all[agent], threads...)
	}
	return all, err
}

// nothingStopped says what is open elsewhere, since a client that drops a thread's headers makes each mail a new thread.
func (e *Exchange) nothingStopped(a *arrival) (string, error) {
	open, _, err := e.requestLines(a)
	if err != nil {
		return "", err
	}
	booked, err := a.bookingLines()
	if err != nil {
		return "", err
	}
	const nothing = "Nothing was running or queued in this thread, and you have booked nothing in it."
	if len(open)+len(booked) == 0 {
		return nothing, nil
	}
	return nothing + "\n\n" + section("Open in other threads", open) + section("Booked in other threads", booked) +
		"To stop one, reply /stop to a mail of its thread. " +
		"If that is what you did, your mail program has lost the thread: send /stop all to end all of these.", nil
}

func describeStopped(agent string, s work.Stopped) string {
	what := reply.Literal(s.Opening)
	switch s.Was {
	case work.Running, work.Taken:
		return fmt.Sprintf("%s, which %s was working on. What it had already done is not undone.", what, agent)
	case work.Draft:
		return fmt.Sprintf("%s, whose answer awaited review, and will not come. What %s had already done is not undone.", what, agent)
	}
	return what + ", which was waiting."
}
