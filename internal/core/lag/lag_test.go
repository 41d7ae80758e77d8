package lag_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/lag"
)

var start = time.Date(2026, 10, 5, 0, 0, 0, 0, time.UTC)

// service deploys one image a day. One that begins with "!" fails, and one with "<" was registered before the record begins.
func service(name, images string) lag.Service {
	known, deployments := fact.Revisions{}, []fact.Deployment(nil)
	for i, word := range strings.Fields(images) {
		ref, at := fact.Ref{Family: name, Number: i + 1}, start.AddDate(0, 0, i)
		known[ref] = fact.Revision{Ref: ref, RegisteredAt: at, Images: map[string]string{"web": strings.TrimLeft(word, "!<")}}
		switch word[0] {
		case '!':
			deployments = append(deployments, fact.Deployment{Revision: ref, Start: at, Outcome: fact.Failed})
		case '<':
		default:
			deployments = append(deployments, fact.Deployment{Revision: ref, Start: at, Outcome: fact.Completed})
		}
	}
	return lag.NewService(fact.ServiceSubject("prod", name), deployments, known)
}

func TestWhenAJobIsLeftBehind(t *testing.T) {
	for _, c := range []struct{ job, a, b, want string }{
		{"x:1", "x:1 x:2 x:3 x:4", "", "3 behind a:4 (x:4) since day 2"},
		{"x:1", "x:1 x:2", "", ""},
		{"x:1", "x:1 x:2 x:2 x:2", "", ""},
		{"x:1", "x:1 x:2 !x:3", "", ""},
		{"x:1", "x:1 x:2 x:3 x:2", "", ""},
		{"x:1", "x:1 x:2 x:3 x:1 x:3", "", "2 behind a:5 (x:3) since day 4"},
		{"x:1", "<x:1 <x:2 x:3", "", "2 behind a:3 (x:3) since day 2"},
		{"docker.io/library/x:1", "x:1@sha256:a x:2 x:3", "", "2 behind a:3 (x:3) since day 2"},
		{"x:0", "x:1 x:2 x:3", "", ""},
		{"x:1", "x:1 x:2 x:3 y:1", "", ""},
		{"x:latest", "x:latest x:2 x:3", "", ""},
		{"x:1", "x:1 x:2 x:3", "x:1 x:2", ""},
		{"x:1", "x:1 x:2 x:3", "x:2", "2 behind a:3 (x:3) since day 2"},
		{"x:1", "x:1 x:2 x:3 x:4", "x:0 x:0 x:1 x:2 x:3", "2 behind b:5 (x:3) since day 4"},
	} {
		pinned, got := fact.Revision{Images: map[string]string{"app": c.job}}, ""
		moving := func(image string) bool { return strings.HasSuffix(image, ":latest") }
		if l, behind := lag.Of(pinned, nil, []lag.Service{service("a", c.a), service("b", c.b)}, moving); behind {
			got = fmt.Sprintf("%d behind %s (%s) since day %.0f", l.Releases, l.To, l.Images["app"], l.Since.Sub(start).Hours()/24)
		}
		if got != c.want {
			t.Errorf("%s, with services %q and %q: got %q, want %q", c.job, c.a, c.b, got, c.want)
		}
	}
}
