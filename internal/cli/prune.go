package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"revguard/internal/aws/awserr"
	"revguard/internal/cli/prune"
	"revguard/internal/core/fact"
	"revguard/internal/core/retain"
)

type pruneFlags struct {
	consent
	keep      int
	olderThan string
	delete    bool
}

type pruneAnswer struct {
	Revisions []*prune.Revision `json:"revisions"`
	// Skipped are the families that an error left alone, or unfinished.
	Skipped []string     `json:"skipped,omitempty"`
	Races   []prune.Race `json:"races,omitempty"`
	Unseen  []string     `json:"unseen"`
	Done    bool         `json:"done"`
}

// unseenUsers can name a revision where prune cannot read it.
var unseenUsers = []string{
	"Step Functions", "AWS Batch", "EventBridge Pipes", "scripts and pipelines that name a revision",
	"targets whose revision is chosen at run time", "rules and schedules in other accounts or regions",
}

func (p *program) pruneCommand() *cobra.Command {
	var flags pruneFlags
	cmd := &cobra.Command{
		Use:     "prune [PATTERN]",
		GroupID: groupChange,
		Short:   "Deregister or delete old revisions that nothing needs",
		Long: `Deregister old revisions, in every family or in those that the pattern matches by
name or by a service, rule or schedule that uses them. It keeps:

  - whatever a service, task set, rollout, running task, rule or schedule uses
  - each family's latest, and the one that infrastructure code last registered
  - the last good releases of each service, and all that is young
  - whatever the ledger does not hold whole

"revguard restore" brings back anything that it removes, under a new number.
It can be stopped and run again. It needs the prune policy.`,
		Example: `  revguard prune --dry-run
  revguard prune api --keep 10 --older-than 90d
  revguard prune 'staging/*' --delete --yes`,
		Args:              arguments(0, 1),
		ValidArgsFunction: completeWith(p.listFamilies),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.prune(cmd.Context(), append(args, "*")[0], flags)
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().IntVar(&flags.keep, "keep", 5, "the `number` of good releases to keep for each service, the running one counted")
	cmd.Flags().StringVar(&flags.olderThan, "older-than", "30d", "keep all that was registered within this `duration`; 0 for no limit")
	cmd.Flags().BoolVar(&flags.delete, "delete", false, "delete them too, with those that are deregistered already")
	p.completeFlag(cmd, "older-than", oneOf("7d", "30d", "90d"))
	return cmd
}

func (f pruneFlags) policy() (policy retain.Policy, err error) {
	if policy.Releases = f.keep; f.keep < 1 {
		return policy, fmt.Errorf("--keep is %d: want at least 1, since the running release counts", f.keep)
	}
	if strings.TrimRight(f.olderThan, "smhd") == "0" {
		return policy, nil
	}
	if policy.Age, err = parseDuration(f.olderThan); err != nil {
		return policy, fmt.Errorf("--older-than: %w", err)
	}
	return policy, nil
}

func (p *program) prune(ctx context.Context, pattern string, flags pruneFlags) error {
	patterns, patternErr := parsePatterns([]string{pattern})
	policy, err := flags.policy()
	if err = errors.Join(patternErr, err); err != nil {
		return err
	}
	in, err := p.stack(ctx)
	if err != nil {
		return err
	}
	pruner := &prune.Pruner{ECS: in.ECS, Ledger: in.Ledger, Clock: p.env.Clock, Settings: in.config.Settings, Policy: policy, Delete: flags.delete}
	families, err := p.planPrune(ctx, pruner, patterns[0])
	if err != nil {
		return err
	}
	answer, writes := pruneAnswer{Revisions: []*prune.Revision{}, Unseen: unseenUsers}, 0
	for _, family := range families {
		answer.Revisions, writes = append(answer.Revisions, family.Revisions...), writes+family.Writes()
	}
	show := func(out *printer) { printPrunePlan(out, answer.Revisions, writes) }
	if writes > 0 {
		if answer.Done, err = p.approve(ctx, flags.consent, show); answer.Done {
			answer.Races, err = p.carryPrune(ctx, pruner, families, writes)
			p.sayPruned(answer.Revisions)
		}
	} else if !p.json {
		show(p.out)
	}
	for _, family := range families {
		if family.Err != nil {
			answer.Skipped, err = append(answer.Skipped, family.Name), errors.Join(err, family.Err)
		}
	}
	for _, race := range answer.Races {
		err = errors.Join(err, fmt.Errorf("%s began to use %s as it was removed: \"revguard restore %[2]s\" gives an ACTIVE copy", race.User, race.Revision))
	}
	answer.Done = answer.Done && err == nil
	return errors.Join(err, p.answer(answer))
}

func (p *program) planPrune(ctx context.Context, pruner *prune.Pruner, pattern fact.Pattern) (families []*prune.Family, err error) {
	reading := p.progress("Reading what is in use", unknownTotal)
	names, err := pruner.Families(ctx, pattern)
	reading.done()
	switch {
	case err != nil:
		return nil, fmt.Errorf("nothing was removed: %w", err)
	case len(names) == 0 && pattern != "*":
		known := slices.Concat(p.knownFamilies(ctx), p.knownSubjects(ctx))
		return nil, fmt.Errorf("no family, and nothing that uses one, matches %s%s", pattern, didYouMean(nearest(string(pattern), known)))
	}
	planning := p.progress("Reading families", len(names))
	defer planning.done()
	for _, name := range names {
		family := pruner.Plan(ctx, name)
		if ctx.Err() != nil || awserr.BadCredentials(family.Err) {
			return nil, errors.Join(ctx.Err(), family.Err)
		}
		families = append(families, family)
		planning.add(1)
	}
	return families, nil
}

func (p *program) carryPrune(ctx context.Context, pruner *prune.Pruner, families []*prune.Family, writes int) ([]prune.Race, error) {
	removing := p.progress("Removing", writes)
	defer removing.done()
	for _, family := range families {
		switch err := pruner.Remove(ctx, family, func() { removing.add(1) }); {
		case awserr.Denied(err):
			return nil, fmt.Errorf("stopped: no permission for %s: use a role with revguard's reader and prune policies, with --profile", awserr.Action(err))
		case err != nil:
			return nil, fmt.Errorf("stopped, and can be run again: %w", err)
		}
	}
	return pruner.Races(ctx, families)
}

// printPrunePlan gives one line to each run of neighbours that fare alike.
func printPrunePlan(out *printer, revisions []*prune.Revision, writes int) {
	var rows []row
	var first fact.Ref
	going := 0
	for i, r := range revisions {
		action := green.of(string(r.Action))
		if r.Action != prune.Keep {
			action, going = red.of(action.text), going+1
		}
		if i > 0 && revisions[i-1].Ref.Step(1) == r.Ref && slices.Equal(revisions[i-1].Reasons, r.Reasons) {
			rows[len(rows)-1].cells[0].text = fmt.Sprintf("%s to %d", first, r.Ref.Number)
			continue
		}
		first = r.Ref
		rows = append(rows, row{cells: []cell{uncoloured.of(r.Ref.String()), action, uncoloured.of(reasonList(r.Reasons))}})
	}
	if len(rows) > 0 {
		out.table([]string{"REVISION", "PLAN", "WHY"}, rows)
		out.linef("")
	}
	if going == 0 {
		out.linef("Nothing to remove.")
		return
	}
	out.linef("Remove %s and keep %d. At a pace that leaves ECS's rate limit to your deploys, that takes at least %s.",
		bold.of(counted(going, "revision")), len(revisions)-going, (time.Duration(writes) * prune.Gap).Round(time.Second))
	out.linef("%s prune cannot see what these use: %s", yellow.of("warning:"), strings.Join(unseenUsers, ", "))
}

func reasonList(reasons []retain.Reason) string {
	words := make([]string, len(reasons))
	for i, reason := range reasons {
		words[i] = reason.String()
	}
	return abridge(words)
}

func (p *program) sayPruned(revisions []*prune.Revision) {
	removed, left := 0, 0
	for _, r := range revisions {
		switch {
		case r.Spared:
			p.sayf("%s is kept after all: %s", r.Ref, reasonList(r.Reasons))
		case r.Done():
			removed++
		case r.Action != prune.Keep:
			left++
		}
	}
	if left > 0 {
		p.sayf("Removed %s, with %d still to go.", counted(removed, "revision"), left)
		return
	}
	p.sayf("Removed %s.", counted(removed, "revision"))
}
