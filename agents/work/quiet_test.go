package work

import "testing"

func TestTheMarkerIsTakenFromBesideWords(t *testing.T) {
	for answer, want := range map[string]string{
		"None expires this month.\n\nNO_REPORT": "None expires this month.",
		"**NO_REPORT**\r\n\r\nAll is well.":     "All is well.",
		"All is well. NO_REPORT":                "All is well.",
		"All is well NO_REPORT":                 "All is well",
		"NO_REPORT: all is well":                "all is well",
		"NO_REPORT All is well.":                "All is well.",
		"`NO_REPORT`.":                          "",
		"The job prints NO_REPORT at night.":    "The job prints NO_REPORT at night.",
	} {
		if got := withoutMarker(answer); got != want {
			t.Errorf("%q gives %q", answer, got)
		}
	}
}
