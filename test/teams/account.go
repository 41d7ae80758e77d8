package teams

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"revguard/internal/cli"
	"revguard/internal/sim/sandbox"
	"revguard/internal/sim/story"
)

var (
	onlooker = sandbox.As("onlooker/other")
	operator = sandbox.As("operator/revguard")
)

// call makes a call that must succeed.
func (t *team) call(by sandbox.Caller, delivery sandbox.Delivery, operation, format string, args ...any) json.RawMessage {
	reply, err := t.stack.Sandbox.Call(by, operation, fmt.Appendf(nil, format, args...), delivery)
	if err != nil {
		t.fail(fmt.Errorf("%s by %s: %w", operation, by, err))
	}
	return reply
}

func (t *team) readDefinition(reply json.RawMessage) taskDefinition {
	var out struct{ TaskDefinition taskDefinition }
	t.fail(json.Unmarshal(reply, &out))
	return out.TaskDefinition
}

func (t *team) describe(name string) taskDefinition {
	return t.readDefinition(t.call(onlooker, sandbox.OnTime, "DescribeTaskDefinition", `{"taskDefinition":%q}`, name))
}

func revisionName(number int) string { return family + ":" + strconv.Itoa(number) }

func (t *team) isActive(revision int) bool {
	return t.describe(revisionName(revision)).Status == "ACTIVE"
}

// definitionOf returns what a revision holds.
func (t *team) definitionOf(revision int) definition {
	if t.revisions[revision] == nil {
		t.revisions[revision] = t.describe(revisionName(revision)).forTeam(&t.registry)
	}
	return t.revisions[revision]
}

// newest returns the family's highest ACTIVE revision.
func (t *team) newest() int { return t.describe(family).Revision }

func (t *team) register(by intent, d definition) int {
	name := t.imageName(d[image])
	if by.actor == byCode && t.spellsOut {
		name = t.spelledOut(d[image])
	}
	input, err := json.Marshal(d.forECS(name))
	t.fail(err)
	revision := t.readDefinition(t.call(by.caller, sandbox.OnTime, "RegisterTaskDefinition", "%s", input)).Revision
	t.revisions[revision] = d
	t.say("  %s registers %s: %s", by.caller, revisionName(revision), d)
	return revision
}

func (t *team) deregister(by sandbox.Caller, revision int) {
	t.call(by, sandbox.OnTime, "DeregisterTaskDefinition", `{"taskDefinition":%q}`, revisionName(revision))
	t.say("  %s deregisters %s", by, revisionName(revision))
}

// delivery decides the fate of an event. Even without faults, a few go astray.
func (t *team) delivery() sandbox.Delivery {
	if !t.installed || !t.chance(4) {
		return sandbox.OnTime
	}
	t.astray = true
	return pick(t.dice, sandbox.Late, sandbox.Missed, sandbox.Missed, sandbox.Lost)
}

// deploy points a service at a revision, and notes any accident in that.
func (t *team) deploy(s *service, revision int, why intent) {
	why.meant = t.registry.resolve(why.meant)
	create := len(s.moves) == 0 || why.replaces
	if !create && s.live().revision == revision {
		s.wish(why.meant, t.now(), s.live())
		return
	}
	delivery := t.delivery()
	if why.replaces {
		t.call(why.caller, sandbox.OnTime, "DeleteService", `{"cluster":%q,"service":%q,"force":true}`, s.cluster, family)
		t.say("  %s deletes %s", why.caller, s.subject())
		t.advance(time.Minute)
	}
	if create {
		t.call(why.caller, delivery, "CreateService", `{"cluster":%q,"serviceName":%q,"taskDefinition":%q,"desiredCount":2,
			"deploymentConfiguration":{"deploymentCircuitBreaker":{"enable":%t,"rollback":%[4]t}}}`, s.cluster, family, revisionName(revision), t.breaker)
	} else {
		t.call(why.caller, delivery, "UpdateService", `{"cluster":%q,"service":%q,"taskDefinition":%q}`, s.cluster, family, revisionName(revision))
	}
	t.say("  %s moves %s to %s%s", why.caller, s.subject(), revisionName(revision), map[sandbox.Delivery]string{
		sandbox.Late: " [late]", sandbox.Missed: " [missed]", sandbox.Lost: " [lost]",
	}[delivery])

	t.deployments = t.stack.Sandbox.Deployments()
	m := t.newMove(t.read, why)
	t.read++
	m.traceable = delivery != sandbox.Lost && (!t.deniesLookups || t.installed && delivery != sandbox.Missed)
	m.passesForPipeline = t.passesForPipeline(s, m)
	s.wish(why.meant, m.at, m)
	if len(s.moves) > 0 && !why.doomed {
		t.noteAccident(s, m)
	}
	s.append(m)
}

func (t *team) newMove(index int, why intent) *move {
	d := t.deployments[index]
	revision, err := strconv.Atoi(strings.TrimPrefix(d.Revision, family+":"))
	t.fail(err)
	named := t.definitionOf(revision)
	return &move{intent: why, index: index, id: d.ID, at: d.Time, revision: revision, named: named, runs: t.registry.resolve(named), traceable: true}
}

func (t *team) outcome(m *move) sandbox.Outcome { return t.deployments[m.index].Outcome }

// catchUp reads the moves that others than the team have made, and checks each of the guard's.
func (t *team) catchUp() {
	t.deployments = t.stack.Sandbox.Deployments()
	for ; t.read < len(t.deployments); t.read++ {
		d := t.deployments[t.read]
		s := t.services[slices.IndexFunc(t.services, func(s *service) bool { return s.subject() == d.Subject })]
		m := t.newMove(t.read, intent{actor: byPerson, caller: d.Caller})
		switch revived := s.last(func(earlier *move) bool { return earlier.id == d.ID }); {
		case revived != nil:
			m.actor, m.runs = byECS, revived.runs
		case d.Caller == story.Guard.Caller():
			m.actor = byGuard
		}
		t.sayAt(m.at, "  %s moves %s to %s: %s", m.actor, s.subject(), d.Revision, m.named)
		if m.actor == byGuard {
			t.checkRepair(s, m)
		}
		s.append(m)
	}
}

// run runs a revguard command, and reports whether it succeeded.
func (t *team) run(args ...string) bool {
	var complaint strings.Builder
	status := cli.Run(t.ctx, t.stack.Env(operator, strings.NewReader(""), io.Discard, &complaint), args)
	t.say("  $ revguard %s", strings.Join(args, " "))
	if status != 0 {
		t.say("    %s", strings.TrimSpace(complaint.String()))
	}
	t.catchUp()
	return status == 0
}
