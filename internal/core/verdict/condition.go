package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// condition is one of the four under which a move is an accident.
type condition int

const (
	byCode condition = iota + 1
	lostRelease
	repeated
	goodRelease
)

const dayLayout = "2 January 2006"

// Conditions returns the four conditions of a move's case, each with its evidence. One holds unless a hold denies it.
func (c Case) Conditions() []finding.Proof {
	m, owner := c.Move, c.Move.Owners()[0]
	repeat := fmt.Sprintf("%s has the content of %s, the code's last word", m.Revision, m.Word.Revision)
	if lost := m.LostImages(); len(lost) > 0 {
		repeat = fmt.Sprintf("the code's last word, %s, named %s too", m.Word.Revision, lost[0].To.Name)
	}
	good := fmt.Sprintf("%s completed a rollout here with tasks running", m.Baseline.Revision)
	switch {
	case c.Blame.Drill:
		good = fmt.Sprintf("a drill runs no task, so it takes %s to be good", m.Baseline.Revision)
	case c.Subject.IsJob():
		good = fmt.Sprintf("a job has no rollouts, so nothing speaks against %s", m.Baseline.Revision)
	case c.Have&NeedTrouble != 0:
		good += ", and no task or alarm shows trouble in the hour before the move"
	}
	proofs := []finding.Proof{
		{Claim: "Infrastructure code made the move", Evidence: fmt.Sprintf("CloudTrail names %s", m.By)},
		{
			Claim:    "What was lost is a pipeline's release",
			Evidence: fmt.Sprintf("%s, which counts as %s, brought %s on %s", owner.By, owner.Role, c.lost(), owner.At.Format(dayLayout)),
		},
		{Claim: "The code repeated its last word, and nobody showed that they meant it", Evidence: repeat},
		{Claim: "The release is good, and not in trouble", Evidence: good},
	}
	for i := range proofs {
		denial := c.first(func(h hold) bool { return h.condition == condition(i+1) && h.needs&^c.Have == 0 })
		if condition(i+1) == repeated && m.Mover.Role != blame.Code {
			denial = Hold{Reason: finding.NotInfrastructure, Detail: "it is not known to be the code's move"}
		}
		proofs[i].Holds, proofs[i].Evidence = denial.Reason == "", cmp.Or(denial.Detail, proofs[i].Evidence)
	}
	return proofs
}

// TroubleWindow is how long before a move a sign of trouble counts.
const TroubleWindow = time.Hour

// TaskTrouble says how one of the lost release's tasks failed in the hour before the move, or is "".
func (c Case) TaskTrouble(failed []fact.FailedTask) string {
	for _, task := range failed {
		ofRelease := slices.ContainsFunc(c.Blame.Runs, func(run blame.Run) bool {
			return run.Revision == task.Revision && run.Ran() && c.IsRelease(run, c.Move.Baseline)
		})
		if before := c.Move.Start.Unix() - task.At.Unix(); ofRelease && before >= 0 && before <= int64(TroubleWindow/time.Second) {
			return fmt.Sprintf("a task of %s %s at %s", task.Revision, task.How, task.At.UTC().Format("15:04 UTC"))
		}
	}
	return ""
}

// Writers stands for who is known to have written what a move's case rests on. If it changes, a hold may be lifted.
func (c Case) Writers() string {
	m := c.Move
	unknown, _ := c.UnknownSince()
	parts := []string{m.By.String(), m.Word.Revision.String(), m.Doubtful.String(), unknown.Key, fmt.Sprint(m.Unsettled, m.Before.Accident)}
	for _, owner := range m.Owners() {
		parts = append(parts, owner.By.String())
	}
	for _, change := range m.Changes {
		parts = append(parts, change.Setter.By.String())
	}
	return fact.Hash(parts...)[:12]
}
