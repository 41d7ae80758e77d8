package taskdef_test

import (
	"fmt"
	"strings"
	"testing"

	"revguard/internal/core/taskdef"
)

// withApp returns a definition whose first container has more members, and which has more itself.
func withApp(t *testing.T, container, task string) *taskdef.Definition {
	t.Helper()
	if !strings.Contains(container, `"name":"web"`) {
		container = `"name":"app",` + container
	}
	def, err := taskdef.Parse([]byte(strings.NewReplacer(",}", "}", ",]", "]").Replace(
		fmt.Sprintf(`{"family":"api","memory":"1024","containerDefinitions":[{"image":"api:v1",%s}],%s}`, container, task))))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func TestAMergeKeepsWhatEachSideChanged(t *testing.T) {
	type side struct{ container, task string }
	env := func(pairs ...string) side {
		var list []string
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			list = append(list, fmt.Sprintf(`{"name":%q,"value":%q}`, name, value))
		}
		return side{container: `"environment":[` + strings.Join(list, ",") + `]`}
	}
	const (
		sidecar = `},{"name":"proxy","image":"envoy:1"`
		volume  = `"volumes":[{"name":"data"}]`
		role    = `"executionRoleArn":"pull"`
	)
	for name, tc := range map[string]struct {
		base, live, other  side
		want               side
		conflicts, problem string
	}{
		"different variables":        {base: env("A=1"), live: env("A=2"), other: env("A=1", "B=1"), want: env("A=2", "B=1")},
		"a removal":                  {base: env("A=1", "B=1"), live: env("A=2", "B=1"), other: env("A=1"), want: env("A=2")},
		"the same change":            {base: env("A=1"), live: env("A=2"), other: env("A=2"), want: env("A=2")},
		"one variable, twice":        {base: env("A=1"), live: env("A=2"), other: env("A=3"), conflicts: "[containers[app].environment[A]]"},
		"a variable became a secret": {base: env("A=1"), live: side{`"secrets":[{"name":"A","valueFrom":"p"}]`, role}, other: env("A=3"), conflicts: "[containers[app].environment[A]]"},
		"sizes go together":          {base: side{`"memory":256`, `"cpu":"256"`}, live: side{`"memory":256`, `"cpu":"512"`}, other: side{`"memory":512`, `"cpu":"256"`}, conflicts: "[cpu and memory]"},
		"labels and unknown fields": {
			live: side{`"dockerLabels":{"a":"1"}`, `"novel":[2,1]`}, other: side{container: `"dockerLabels":{"b":"2"},"later":true`},
			want: side{`"dockerLabels":{"a":"1","b":"2"},"later":true`, `"novel":[2,1]`},
		},
		"across a rename":    {base: env("A=1"), live: side{container: `"name":"web",` + env("A=1").container}, other: env("A=2"), want: side{container: `"name":"web",` + env("A=2").container}},
		"a sidecar is added": {live: env("A=1"), other: side{container: `"cpu":0` + sidecar}, want: side{container: env("A=1").container + sidecar}},
		"a driver and its keys": {
			base: side{container: `"logConfiguration":{"logDriver":"awslogs"}`}, live: side{container: `"logConfiguration":{"logDriver":"splunk"}`},
			other:     side{container: `"logConfiguration":{"logDriver":"awslogs","options":{"mode":"x"}}`},
			conflicts: "[containers[app].logConfiguration.logDriver containers[app].logConfiguration.options[mode]]",
		},
		"a volume is gone": {
			base: side{task: volume}, other: side{`"mountPoints":[{"containerPath":"/d","sourceVolume":"data"}]`, volume},
			problem: "it refers to the volume data, which is gone",
		},
		"a container is gone": {
			base: side{container: `"cpu":0` + sidecar}, other: side{container: `"dependsOn":[{"containerName":"proxy","condition":"START"}]` + sidecar},
			problem: "it refers to the container proxy, which is gone",
		},
		"a role is gone": {base: side{task: role}, other: side{`"secrets":[{"name":"A","valueFrom":"p"}]`, role}, problem: "it has secrets and no execution role"},
		"a log's secret needs it too": {
			base:    side{task: role},
			other:   side{`"logConfiguration":{"logDriver":"splunk","secretOptions":[{"name":"A","valueFrom":"p"}]}`, role},
			problem: "it has secrets and no execution role",
		},
		"a volume needs the task's role": {
			base: side{task: `"taskRoleArn":"r"`},
			other: side{task: `"taskRoleArn":"r","volumes":[{"name":"data",
				"efsVolumeConfiguration":{"fileSystemId":"fs-1","authorizationConfig":{"iam":"ENABLED"}}}]`},
			problem: "it mounts EFS with IAM authorization and has no task role",
		},
		"each container waits for the other": {
			base:    side{container: `"cpu":0` + sidecar},
			live:    side{container: `"cpu":0` + sidecar + `,"links":["app"]`},
			other:   side{container: `"dependsOn":[{"containerName":"proxy","condition":"START"}]` + sidecar},
			problem: "its containers wait for each other in a circle",
		},
	} {
		t.Run(name, func(t *testing.T) {
			def := func(s side) *taskdef.Definition { return withApp(t, s.container, s.task) }
			m := taskdef.Merge{Base: def(tc.base), Live: def(tc.live), Other: def(tc.other)}
			m.Layout = taskdef.NewLayout(def(tc.base), m.Live, m.Other)
			got := m.Result()
			if conflicts := strings.TrimSuffix(fmt.Sprint(got.Conflicts), "[]"); conflicts != tc.conflicts || got.Problem != tc.problem {
				t.Fatalf("conflicts %v and problem %q", got.Conflicts, got.Problem)
			}
			if clean := tc.conflicts+tc.problem == ""; (got.Definition != nil) != clean || clean && got.Definition.Fingerprint() != def(tc.want).Fingerprint() {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestPreferChoosesOnlyForTheFieldsInConflict(t *testing.T) {
	labels := func(both, own string) *taskdef.Definition {
		return withApp(t, fmt.Sprintf(`"dockerLabels":{"both":%q,%s}`, both, own), "")
	}
	m := taskdef.Merge{Base: labels("0", ""), Live: labels("live", `"l":"1"`), Other: labels("other", `"o":"1"`)}
	m.Layout = taskdef.NewLayout(m.Live, m.Other, m.Base)
	for side, want := range map[taskdef.Side]string{taskdef.LiveSide: "live", taskdef.OtherSide: "other"} {
		if m.Prefer = side; m.Result().Definition.Fingerprint() != labels(want, `"l":"1","o":"1"`).Fingerprint() {
			t.Errorf("for %s, got %s", want, m.Result().Definition.Raw())
		}
	}
}

func TestAnImageIsSpelledOut(t *testing.T) {
	for name, want := range map[string]taskdef.Image{
		"nginx":                          {Repository: "docker.io/library/nginx", Tag: "latest"},
		"index.docker.io/acme/api:v1":    {Repository: "docker.io/acme/api", Tag: "v1"},
		"localhost:5000/api":             {Repository: "localhost:5000/api", Tag: "latest"},
		"ghcr.io/acme/api:v1@sha256:abc": {Repository: "ghcr.io/acme/api", Tag: "v1", Digest: "sha256:abc"},
		"api@sha256:abc":                 {Repository: "docker.io/library/api", Digest: "sha256:abc"},
	} {
		if got := taskdef.ParseImage(name); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for name, want := range map[string]string{
		"111122223333.dkr.ecr.eu-west-1.amazonaws.com/team/api:v1": "111122223333 eu-west-1 team/api true",
		"111122223333.dkr-ecr.us-east-1.on.aws/api":                "111122223333 us-east-1 api true",
		"111122223333.dkr.ecr.us-east-1.example.com/api":           "111122223333 us-east-1 api false",
		"public.ecr.aws/nginx/nginx":                               "   false",
	} {
		if got := strings.TrimSuffix(fmt.Sprintln(taskdef.ParseImage(name).ECR()), "\n"); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestContainersMatchByNameThenByRepositoryThenAsTheLast(t *testing.T) {
	got := taskdef.MatchContainers(
		map[string]string{"app": "api:1", "proxy": "envoy:1", "logs": "fluentd:1"},
		map[string]string{"app": "nginx:1", "mesh": "docker.io/library/envoy:2", "shipper": "vector:1"})
	if fmt.Sprint(got) != "map[app:app logs:shipper proxy:mesh]" {
		t.Errorf("got %v", got)
	}
}
