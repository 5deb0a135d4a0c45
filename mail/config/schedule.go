package config

import (
	"fmt"
	"slices"
	"strings"

	"correo/agents/schedule"
)

// Schedule has an agent write to some people at set times.
type Schedule struct {
	Name   string  `yaml:"name" json:"name"`
	Agent  string  `yaml:"agent,omitempty" json:"agent"`
	Cron   string  `yaml:"cron,omitempty" json:"cron"`
	Zone   string  `yaml:"zone,omitempty" json:"zone,omitempty"`
	To     Entries `yaml:"to,omitempty,flow" json:"to"`
	Prompt string  `yaml:"prompt,omitempty" json:"prompt"`
	Check  Words   `yaml:"check,omitempty,flow" json:"check,omitempty"`
}

// ScheduleIndex returns the place of the schedule of that name, or -1.
func (c *Config) ScheduleIndex(name string) int {
	return slices.IndexFunc(c.Schedules, func(s Schedule) bool { return s.Name == name })
}

func (c *Config) cleanSchedules() *Fault {
	names := map[string]bool{}
	for i := range c.Schedules {
		s, key := &c.Schedules[i], fmt.Sprintf("schedules[%d]", i)
		s.Name, s.Agent, s.Cron, s.Zone = tidy(s.Name), tidy(s.Agent), strings.TrimSpace(s.Cron), strings.TrimSpace(s.Zone)
		switch {
		case !agentName().MatchString(s.Name) || strings.HasPrefix(s.Name, schedule.BookingPrefix):
			return faultIn(key+".name", "%q cannot be a schedule's name; use up to 32 letters, digits, - and _, and do not begin with %s",
				s.Name, schedule.BookingPrefix)
		case names[s.Name]:
			return faultIn(key+".name", "there is already a schedule named %s; choose another name, or edit that one", s.Name)
		case c.Agent(s.Agent) == nil:
			return faultIn(key+".agent", "the schedule %s needs an agent, and there would be none named %q; name another, or remove the schedule",
				s.Name, s.Agent)
		case strings.TrimSpace(s.Prompt) == "":
			return faultIn(key+".prompt", "the schedule %s needs a prompt: what its agent is asked each time", s.Name)
		case len(s.To) == 0:
			return faultIn(key+".to", "the schedule %s needs someone on the list to write to", s.Name)
		}
		names[s.Name] = true
		if _, err := schedule.Zone(s.Zone); err != nil {
			return faultIn(key+".zone", "%v", err)
		} else if _, err := schedule.ParseCron(s.Cron, s.Zone); err != nil {
			return faultIn(key+".cron", "%v", err)
		}
		for j := range s.To {
			if fault := cleanRecipient(key+".to", &s.To[j]); fault != nil {
				return fault
			}
		}
	}
	return nil
}

// ScheduleOf is a running schedule as config.yaml has it.
func ScheduleOf(s schedule.Spec) Schedule {
	return Schedule{Name: s.Name, Agent: s.Agent, Cron: s.Cron, Zone: s.Zone, To: s.To, Prompt: s.Prompt, Check: s.Check}
}
