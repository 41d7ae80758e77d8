// Package inspect has the commands that read the ledger: status, history, blame, findings and show.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"revguard/internal/aws/ledger"
	"revguard/internal/cli/app"
	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// statusAnswer has the Place of its one stack. With several it lists them, and
// each subject and pause has its own.
type statusAnswer struct {
	app.Place
	Stacks []app.Place  `json:"stacks,omitempty"`
	Unread []app.Unread `json:"unread,omitempty"`
	// At is the time that was asked about, if not now.
	At       time.Time       `json:"at,omitzero"`
	Subjects []subjectStatus `json:"subjects"`
	Pauses   []placedPause   `json:"pauses"`
}

type placedPause struct {
	app.Place
	fact.Pause
}

type subjectStatus struct {
	app.Place
	Subject fact.Subject     `json:"subject"`
	Kind    fact.SubjectKind `json:"kind"`
	// State is the outcome of a service's latest deployment, or whether a job is enabled.
	State string            `json:"state"`
	Runs  []runningRevision `json:"runs"`
	// ChosenAtRunTime has the ids of a job's targets that get their definition from their input.
	ChosenAtRunTime []string  `json:"chosenAtRunTime,omitempty"`
	Repair          app.Cover `json:"repair,omitempty"`
	// Unpassable are the roles that PassableRoles leaves out.
	Unpassable []string `json:"unpassable,omitempty"`
	// Patched names the images and fields that a person has set, and that the next apply will take away.
	Patched []string `json:"patched,omitempty"`
	// VerdictDue is set while the guard has facts to judge: to when it should
	// have looked at them, or when its wait ends.
	VerdictDue time.Time         `json:"verdictDue,omitzero"`
	Findings   []finding.Finding `json:"findings"`
	pastStatus
}

type runningRevision struct {
	Revision fact.Ref          `json:"revision"`
	Status   fact.Status       `json:"status,omitempty"`
	Images   map[string]string `json:"images,omitempty"`
}

// StatusCommand returns the status command.
func StatusCommand(p *app.Program) *cobra.Command {
	var at string
	cmd := &cobra.Command{
		Use:     "status [PATTERN...]",
		GroupID: app.GroupLook,
		Short:   "List each service and job, with what it runs and what is wrong",
		Long: `List each service and job as the ledger has it: its revision, its images,
its open findings, and whether the guard may repair it. With --at, list what each
ran at that time, and who had deployed it.

` + app.TimesHelp + "\n\n" + app.SitesHelp,
		Example: `  revguard status
  revguard status 'prod/*' --json
  revguard status --at 14:05 --zone Europe/Berlin
  revguard status --profile prod,staging --region us-east-1,eu-west-1`,
		ValidArgsFunction: app.CompleteWith(p.ListSubjects),
		RunE: func(cmd *cobra.Command, args []string) error {
			if at == "" && cmd.Flags().Changed("at") { // As from a variable that is not set.
				return errors.New("--at is empty: want a time such as 14:05")
			}
			return runStatus(cmd.Context(), p, args, at)
		},
	}
	cmd.Flags().StringVar(&at, "at", "", "show what ran at this `time`")
	p.ZoneFlag(cmd)
	return cmd
}

func runStatus(ctx context.Context, p *app.Program, args []string, atText string) error {
	patterns, err := app.ParsePatterns(args)
	at, atErr := app.ParseTime("at", atText, p.Now())
	if err = errors.Join(err, atErr); err != nil {
		return err
	}
	if at.After(p.Now()) {
		return fmt.Errorf("--at (%s) has not come yet: it is %s", p.Out.When(at), p.Out.When(p.Now()))
	}
	answer := statusAnswer{At: at, Subjects: []subjectStatus{}, Pauses: []placedPause{}}
	stacks, err := p.SurveySubjects(ctx, patterns, func(site app.Surveyed) ([]*ledger.SubjectItem, error) {
		return addStatus(ctx, site, &answer, patterns)
	})
	if err != nil {
		return err
	}
	if answer.Unread = stacks.Unread; !stacks.Several {
		answer.Place, answer.Stacks = answer.Stacks[0], nil
		answer.Profile = ""
	}
	if !p.JSON {
		answer.print(p.Out, stacks, p.Now())
	}
	return errors.Join(p.Answer(answer), stacks.Err())
}

// addStatus adds a stack's part to the answer, and returns the subjects that it looked at.
func addStatus(ctx context.Context, s app.Surveyed, answer *statusAnswer, patterns fact.Patterns) ([]*ledger.SubjectItem, error) {
	control, heads, err := s.Subjects(ctx, patterns)
	if err != nil {
		return nil, err
	}
	var statuses []subjectStatus
	pauses := app.InForce(control, s.Now())
	if at := answer.At; at.IsZero() {
		heads = slices.DeleteFunc(heads, func(head *ledger.SubjectItem) bool { return !head.Exists() })
		statuses, err = statusesNow(ctx, s, heads, patterns, control)
	} else {
		heads = slices.DeleteFunc(heads, app.IsFamily)
		statuses, err = statusesAt(ctx, s, heads, patterns, at)
		pauses = slices.DeleteFunc(app.InForce(control, at), func(pause fact.Pause) bool { return pause.From.After(at) })
	}
	if err != nil {
		return nil, err
	}
	var place app.Place
	if s.Several() {
		place = s.Place()
	}
	for _, status := range statuses {
		status.Place = place
		answer.Subjects = append(answer.Subjects, status)
	}
	for _, pause := range pauses {
		answer.Pauses = append(answer.Pauses, placedPause{place, pause})
	}
	answer.Stacks = append(answer.Stacks, s.Place())
	return heads, nil
}

func statusesNow(
	ctx context.Context, s app.Surveyed, heads []*ledger.SubjectItem, patterns fact.Patterns, control fact.Control,
) ([]subjectStatus, error) {
	in := s.Installed
	var refs []fact.Ref
	for _, head := range heads {
		refs = append(refs, head.Runs()...)
	}
	known, err := in.Ledger.Revisions(ctx, refs...)
	if err != nil {
		return nil, err
	}
	open, err := in.Ledger.Findings(ctx, ledger.Filter{State: finding.Open, Subjects: patterns})
	if err != nil {
		return nil, err
	}
	findings := map[fact.Subject][]finding.Finding{}
	for _, f := range open {
		findings[f.Subject] = append(findings[f.Subject], f)
	}
	return app.ReadEach(ctx, s.Program, "Reading roles", heads,
		func(ctx context.Context, head *ledger.SubjectItem) (status subjectStatus, err error) {
			status = subjectStatus{
				Subject: head.Subject, Kind: head.Subject.Kind(), State: stateOf(head), Runs: running(head.Runs(), known),
				ChosenAtRunTime: head.Job.ChosenAtRunTime, Patched: head.Patched,
				Repair: in.CoverOf(head, control), VerdictDue: head.Due, Findings: append([]finding.Finding{}, findings[head.Subject]...),
			}
			if status.Repair == app.CoverYes {
				status.Repair, status.Unpassable, err = in.CoverOfRoles(ctx, head)
			}
			if err == nil && len(head.Patched) > 0 { // The code may have taken the change up since, with no deployment.
				var b *blame.Blame
				if b, err = in.Ledger.Blame(ctx, head, blame.RulesOf(in.Settings)); err == nil {
					status.Patched = b.Patched()
				}
			}
			return status, err
		})
}

func running(refs []fact.Ref, known fact.Revisions) []runningRevision {
	runs := []runningRevision{}
	for _, ref := range refs {
		runs = append(runs, runningRevision{Revision: ref, Status: known[ref].Status, Images: known[ref].Images})
	}
	return runs
}

func stateOf(head *ledger.SubjectItem) string {
	switch timeline := head.Timeline(); {
	case !head.Exists():
		return "deleted"
	case head.Subject.IsJob() && head.Job.Enabled:
		return "enabled"
	case head.Subject.IsJob():
		return "disabled"
	case len(timeline) == 0:
		return "unknown"
	default:
		return string(timeline[len(timeline)-1].Shown())
	}
}
