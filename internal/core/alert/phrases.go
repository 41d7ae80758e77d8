package alert

import (
	"cmp"
	"fmt"
	"strings"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// news follows the subject in a headline.
func news(f finding.Finding) string {
	if atGate(f) {
		return gateNews(f)
	}
	switch f.Kind {
	case finding.Rollback:
		if overwrote(f) {
			return "lost a deploy to revguard's own write"
		}
		return "was rolled back"
	case finding.StaleImage:
		return "went back to an old image"
	case finding.Reapplied:
		return "got a backed-out release again"
	case finding.Overwrite:
		return "had its image replaced by infrastructure code"
	case finding.LostSetting:
		return "lost a setting"
	case finding.Unshipped:
		return "has a setting that never shipped"
	case finding.LeftBehind:
		return "was left behind on an old image"
	case finding.MissingImage:
		if f.State == finding.Closed {
			return "needed an image that was gone"
		}
		return "needs an image that is gone"
	case finding.Recovery:
		return "went back after a failed rollout"
	case finding.InactiveRevision:
		switch {
		case f.State == finding.Closed:
			return "was on an inactive revision"
		case f.Subject.IsJob():
			return "cannot start its task"
		}
		return "runs an inactive revision"
	case finding.RefusedCall:
		if f.Subject == fact.UnknownFamily && f.To.IsZero() {
			return "revision is inactive, and ECS refused a call"
		}
		return "had " + counted(max(f.Count, 1), "call") + " refused: inactive revision"
	case finding.Noop:
		return "got " + counted(max(f.Count, 1), "revision") + " with no change"
	}
	return "has a finding of kind " + string(f.Kind)
}

// happened is the alert's first paragraph.
func happened(f finding.Finding) string {
	if f.Displaced.IsZero() {
		return account(f)
	}
	return fmt.Sprintf("%s It also displaced %s, which was waiting at a hook and never ran. No repair deploys that.",
		account(f), f.Displaced)
}

// account tells what a finding is about.
func account(f finding.Finding) string {
	if atGate(f) {
		return gateHappened(f)
	}
	moved := fmt.Sprintf("%s moved %s from %s", actor(f), f.Subject, f.From)
	lost := ""
	if f.Owner.Known() {
		lost = fmt.Sprintf(" The release that it replaced was deployed by %s.", f.Owner)
	}
	switch f.Kind {
	case finding.Rollback:
		if overwrote(f) {
			return fmt.Sprintf("revguard moved %s to %s just as %s deployed %s, and overwrote that deploy. ECS has no way to make an update conditional.", f.Subject, f.To, f.Owner, f.From)
		}
		return fmt.Sprintf("%s back to %s.%s", moved, f.To, lost)
	case finding.StaleImage:
		return fmt.Sprintf("%s to %s, which looks like a new revision but has an older image.%s", moved, f.To, lost)
	case finding.Reapplied:
		return fmt.Sprintf("%s to %s, which brings back a release that %s had backed out.", moved, f.To, f.Owner)
	case finding.Overwrite:
		return fmt.Sprintf("%s to %s, whose image no release had brought.%s", moved, f.To, lost)
	case finding.LostSetting:
		return fmt.Sprintf("%s to %s, which takes away what another writer had set.", moved, f.To)
	case finding.Unshipped:
		if f.By.Tool.Infrastructure() {
			return fmt.Sprintf("%s's deployment of %s was stopped before it ran, so %s still runs %s, without the settings that the apply changed.", actor(f), f.From, f.Subject, f.To)
		}
		return fmt.Sprintf("%s registered %s with new settings and did not deploy it. %s then released %s to %s without them.",
			cmp.Or(f.Owner.Tool.Name(), "Infrastructure code"), f.From, actor(f), f.To, f.Subject)
	case finding.LeftBehind:
		return fmt.Sprintf("%s is pinned to %s. %s once ran that image, and has had %s since: it now runs %s.",
			f.Subject, f.From, f.Behind.Service, counted(f.Behind.Releases, "release"), f.To)
	case finding.MissingImage:
		text := fmt.Sprintf("%s would start %s, and ECR has deleted or archived %s.",
			f.Subject, f.From, Cut(strings.Join(f.Images, " and "), detailLength))
		if f.State == finding.Open {
			text += " Tasks that are running go on, and no new one can start."
		}
		return text
	case finding.Recovery:
		return fmt.Sprintf("The rollout of %s failed or was stopped. %s moved %s back to %s.", f.From, actor(f), f.Subject, f.To)
	case finding.InactiveRevision:
		return inactive(f)
	case finding.RefusedCall:
		text := fmt.Sprintf("ECS refused %s because %s is inactive.",
			cmp.Or(f.Call, "a call"), cmp.Or(f.To.String(), "its task definition"))
		if f.Count > 1 {
			text += fmt.Sprintf(" There have been %d such calls within a day.", f.Count)
		}
		return text + " Whatever the caller meant to deploy or run did not start."
	case finding.Noop:
		text := fmt.Sprintf("%s registered %s, which has the same content as %s.", actor(f), f.To, f.From)
		if f.Count > 1 {
			text += fmt.Sprintf(" The family got %d such revisions within a day.", f.Count)
		}
		return text
	}
	return Headline(f) + "."
}

// actor begins a sentence. The whole writer is among the facts.
func actor(f finding.Finding) string {
	if f.Automatic {
		return "ECS"
	}
	return cmp.Or(f.By.Tool.Name(), f.By.Principal, "An unknown caller")
}

func inactive(f finding.Finding) string {
	cause := fmt.Sprintf("%s deregistered %s, which %s was set to run.", actor(f), f.From, f.Subject)
	switch {
	case f.From.Bare():
		cause = fmt.Sprintf("%s follows the family %s, which had no ACTIVE revision.", f.Subject, f.From)
	case !f.By.Known():
		cause = fmt.Sprintf("%s was set to run %s, which is no longer ACTIVE.", f.Subject, f.From)
	}
	switch {
	case f.State == finding.Closed:
		return cause
	case f.Subject.IsJob():
		return cause + " Every run fails until that is fixed."
	}
	return cause + " The service keeps running, but ECS refuses any deploy or rollback that names this revision."
}

// standing says why a finding that could still need attention does not.
func standing(f finding.Finding) string {
	switch {
	case f.Withdrawn:
		return "A later event showed that there was nothing to report."
	case f.Gate == finding.Stopped && isOpen(f) && f.Repair != finding.Failed:
		return "The gate stopped it and the old tasks still run, but ECS could not go back, so the service is left set to that revision."
	case !f.Accepted.At.IsZero() && f.Gate == finding.Passed && !f.Accepted.By.Known():
		return "Someone chose Continue in ECS."
	case !f.Accepted.At.IsZero() && f.Accepted.Reason != "":
		return fmt.Sprintf("It was accepted by %s: %s", f.Accepted.By, Cut(f.Accepted.Reason, valueLength))
	case !f.Accepted.At.IsZero():
		return fmt.Sprintf("It was accepted by %s.", f.Accepted.By)
	case movedOn(f):
		return fmt.Sprintf("It is over: %s has since moved on, or been deleted.", f.Subject)
	}
	return ""
}

// movedOn reports whether a finding was open, and closed with no repair.
func movedOn(f finding.Finding) bool {
	return f.State == finding.Closed && f.Severity != finding.Info && f.Repair != finding.Done && f.Kind.Repairable() && !f.NeverRan()
}

// Hold says in a sentence why the guard held back, or "" if it did not.
func Hold(reason finding.Repair) string { return holds[reason] }

// holds says why the guard held back.
var holds = map[finding.Repair]string{
	finding.Trusted:           "The rollback was deliberate: its caller is in TrustedRoles, or used revguard rollback.",
	finding.Paused:            "Repairs were paused here, with revguard pause.",
	finding.UnknownCaller:     "It cannot be sure who did what, and it does not guess.",
	finding.NotInfrastructure: "A person or a pipeline did this, which is how real rollbacks are done.",
	finding.SameWriter:        "Whoever brought the release also took it back, so it looks deliberate.",
	finding.ByHand:            "A person had a hand in this, and may have meant it.",
	finding.InTrouble:         "The release was in trouble, so going back may be the cure.",
	finding.MayBeMeant:        "Someone may have meant this.",
	finding.ImageGone:         "An image that it would put back is gone.",
	finding.StackBusy:         "A repair would fail the stack operation that is under way, so revguard will make it when that ends.",
	finding.MovingTag:         "An image has a moving tag such as latest, so revguard cannot tell what code a deploy would ship.",
	finding.Unsupported:       "It does not repair this case by itself.",
	finding.Unproven:          "What it would put back is not known to be good.",
	finding.Conflict:          "The two revisions cannot be merged unless a person chooses a side.",
	finding.NewerRevision:     "A repair needs a copy, which would become the family's latest revision above a newer one.",
	finding.Preexisting:       "It was already so when revguard was installed.",
	finding.Off:               "It would have repaired this, but the service is not in the stack's Repair parameter.",
	finding.Repeated:          "This has happened again after a repair, so someone may mean it.",
	finding.Budget:            "The stack has made all the repairs that RepairsPerHour allows. It will not come back to this one by itself.",
	finding.AtHook:            "The repair has been deployed, and waits for an answer at one of the service's lifecycle hooks.",
	finding.Superseded:        "The service had already moved on.",
}

// did says what the guard did, or why it did nothing.
func did(f finding.Finding) string {
	detail := ""
	if f.RepairDetail != "" {
		detail = strings.TrimSuffix(Cut(f.RepairDetail, detailLength), ".") + "."
	}
	switch {
	case f.NeverRan() && f.Repair != finding.Failed && f.Repair != finding.AtHook:
		return gateDid(f)
	case f.Repair == finding.Done:
		return repaired(f)
	case f.Repair == finding.Failed:
		return "The repair failed, and revguard will not try it again. Cause: " + cmp.Or(detail, "not known.")
	case f.Repair == finding.AtHook:
		return holds[f.Repair]
	case overwrote(f):
		return fmt.Sprintf("Nothing more. It leaves it to a person to say whether %s should run.", f.From)
	case f.Repair == "" && f.Kind.Repairable():
		return "Nothing. It repairs this kind of finding only when it is asked to."
	case f.Repair == "":
		return "Nothing. It only reports this kind of finding."
	}
	text := "Nothing. " + cmp.Or(holds[f.Repair], "It held back: "+string(f.Repair)+".")
	if detail != "" {
		text = strings.TrimSuffix(text, ".") + ": " + detail
	}
	return text
}

func repaired(f finding.Finding) string {
	text := fmt.Sprintf("Repaired: it pointed %s at %s", f.Subject, repairedTo(f))
	if f.RepairedBy.Known() {
		text += ", acting as " + f.RepairedBy.Principal
	}
	switch {
	case f.Kind.Lasting(), f.RepairedTo == f.From:
		text += "."
	case len(f.Fields) > 0:
		text += ". That revision has the live images, and the settings again."
	default:
		text += fmt.Sprintf(". That revision has the release of %s again, and keeps the settings that were changed since.", f.From)
	}
	if !f.Hides.IsZero() {
		text += fmt.Sprintf(" %s was registered at the same moment and is now numbered below that copy, so whatever follows the family's latest revision will miss it.", f.Hides)
	}
	if f.Kind != finding.InactiveRevision && f.Kind != finding.Unshipped && f.By.Tool.Infrastructure() {
		text += " Every apply will undo the repair until the code is fixed."
	}
	return text
}

// purpose says what one of a finding's commands is for.
func purpose(f finding.Finding, command string) string {
	verb, _, _ := strings.Cut(strings.TrimPrefix(command, "revguard "), " ")
	const asks = " (it shows its plan and asks first):"
	switch {
	case verb == "history" && len(f.Images) > 0:
		return "Push the image again, or deploy a release whose image exists. To see who deployed what:"
	case verb == "history":
		return "To see who deployed what:"
	case verb == "restore":
		return "To get an ACTIVE revision with that content, which you can then deploy:"
	case verb == "status":
		return "To see what is on an inactive revision:"
	case verb == "diff" && f.Kind == finding.Noop:
		return "To see why the two are equal:"
	case verb == "diff":
		return "To see what the failed revision changed:"
	case verb == "accept":
		return "If it was meant, to close the finding:"
	case verb == "rollback":
		return "If nobody meant it, to go back to the release" + asks
	case verb != "repair":
		return ""
	case f.Conflict != "":
		return fmt.Sprintf("To bring the release back, with its side of the conflict (%s); --keep %s takes the other side:",
			Cut(f.Conflict, detailLength), f.To)
	case f.Repair == finding.Failed:
		return "Once the cause is dealt with, to try again" + asks
	case f.Kind == finding.InactiveRevision:
		return "To point it at an ACTIVE revision" + asks
	case f.Kind == finding.LeftBehind:
		return "To bring it up to the release" + asks
	case f.Kind == finding.Reapplied:
		return "To back the release out again" + asks
	case len(f.Fields) > 0:
		return "To put the settings into the live revision" + asks
	}
	return "To bring the lost release back" + asks
}
