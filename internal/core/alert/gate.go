package alert

import (
	"fmt"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/plain"
)

// gateMoves says what each kind of move is called, and what it does.
var gateMoves = map[finding.Kind]struct{ name, does string }{
	finding.Rollback:   {"a rollback", "goes back from the release in"},
	finding.StaleImage: {"an old image", "has an older image than"},
	finding.Reapplied:  {"a backed-out release", "brings back a release that was backed out in"},
	finding.Overwrite:  {"an unreleased image", "replaces the image of"},
}

// atGate reports whether a finding's news is what the gate did, even if the repair that followed has failed.
func atGate(f finding.Finding) bool {
	return f.NeverRan() || f.Gate == finding.Stopped && f.Repair == finding.Failed
}

func gateNews(f finding.Finding) string {
	if f.Gate == finding.Waiting {
		return "has " + gateMoves[f.Kind].name + " waiting at the gate"
	}
	if !f.ReplacedBy.IsZero() {
		return "had " + gateMoves[f.Kind].name + " replaced at the gate"
	}
	return "had " + gateMoves[f.Kind].name + " stopped at the gate"
}

func gateHappened(f finding.Finding) string {
	text := fmt.Sprintf("%s deployed %s to %s, which %s %s.", actor(f), f.To, f.Subject, gateMoves[f.Kind].does, f.From)
	if f.Gate == finding.Waiting {
		return text + fmt.Sprintf(" No task of it has started. Unless someone answers, it goes on at %s.",
			f.Deadline.UTC().Format(timeLayout))
	}
	if !f.ReplacedBy.IsZero() {
		return text + fmt.Sprintf(" Before its first task, a deployment of %s took its place.", f.ReplacedBy)
	}
	return text + fmt.Sprintf(" It was rolled back before its first task, so the image of %s never ran. The apply may have reported success all the same.", f.To)
}

// gateDid says what the guard did with a deployment that has not run, unless it went on to repair.
func gateDid(f finding.Finding) string {
	switch {
	case f.Gate == finding.Waiting && f.RepairDetail != "":
		return "It left the deployment paused for a person to decide: " + Cut(f.RepairDetail, detailLength) + "."
	case f.Gate == finding.Waiting:
		return "It left the deployment paused for a person to decide."
	case !f.ReplacedBy.IsZero():
		return "Nothing. The later deployment is judged by itself."
	case f.Repair == finding.Done && f.RepairedTo != f.From:
		return fmt.Sprintf("It stopped the deployment, and deployed %s, which has the apply's settings and the release's image.",
			f.RepairedTo)
	}
	return fmt.Sprintf("The deployment was stopped, and %s goes on running.", f.From)
}

// gateAdvice says how to answer a deployment that waits, or to get one through that was stopped.
func (m *Message) gateAdvice(f finding.Finding, site finding.Site) {
	if f.Gate == finding.Waiting {
		m.fact("Deadline", f.Deadline.UTC().Format(timeLayout))
		m.say("If it was an accident", "To stop the deployment and keep the release:", f.IfAccident)
		m.say("If it was meant", "To let it go on:", f.IfMeant)
		m.say("Without the CLI", "Choose Continue or Roll back on the deployment in the ECS console: "+m.Link, "")
		return
	}
	if f.ReplacedBy.IsZero() {
		m.say("If it was meant",
			"Apply again with revguard-meant in the user agent, as TF_APPEND_USER_AGENT=revguard-meant sets it, or run:",
			site.Command("rollback", []string{string(f.Subject)}, "--to", f.To.String()))
	}
}

// OfHook returns the message for a service in Gate that has lost the gate's hook
// or, if lost is false, one that has the hook and is not in Gate.
func OfHook(subject fact.Subject, lost bool, site finding.Site) Message {
	name := plain.Line(string(subject))
	news, lead, advice, verb := "has the gate's hook, and is not in Gate",
		"Nobody answers its deployments, so each waits five minutes and then goes on unchecked.",
		"Add it to the stack's Gate parameter, or take the hook away:", "off"
	if lost {
		news, lead, advice, verb = "has lost the gate's hook",
			"Its deployments are no longer stopped. An apply removes the hook if it has hooks of its own, or replaces the service.",
			"Put the hook into the service's code, or add it again:", "on"
	}
	m := siteMessage(site, "gate", finding.Warning, name+" "+news, lead)
	m.Subject, m.Link = name, consoleLink(finding.Finding{Subject: subject, Region: site.Region})
	m.say("What to run", advice, site.Command("gate "+verb, []string{string(subject)}))
	return m
}
