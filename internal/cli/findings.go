package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"revguard/internal/aws/ledger"
	"revguard/internal/cli/report"
	"revguard/internal/core/alert"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

type findingsFlags struct {
	periodFlags
	incidentFlags
	state, severity  string
	kinds, subjects  []string
	limit            int
	details, grouped bool
}

const allStates = "all"

func (p *program) findingsCommand() *cobra.Command {
	var flags findingsFlags
	cmd := &cobra.Command{
		Use:     "findings [PATTERN...]",
		GroupID: groupLook,
		Short:   "List findings by state, kind, subject and time",
		Long:    "List findings, oldest first.\n\n" + timesHelp + "\n\n" + sitesHelp,
		Example: `  revguard findings --state open
  revguard findings 'prod/*' --kind rollback,stale-image --since 7d
  revguard findings prod/api --limit 1 --details
  revguard findings --by-incident --since 7d
  revguard findings --state open --profile prod,staging --region us-east-1,eu-west-1`,
		ValidArgsFunction: completeWith(p.listSubjects, p.listFamilies),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.subjects = append(flags.subjects, args...)
			return p.findings(cmd.Context(), flags)
		},
	}
	cmd.Flags().StringVar(&flags.state, "state", allStates, "the `state`: open, closed or all")
	cmd.Flags().StringSliceVar(&flags.kinds, "kind", nil, "only these `kinds`: "+strings.Join(texts(finding.Kinds), ", "))
	cmd.Flags().StringVar(&flags.severity, "severity", string(finding.Info), "the least `severity`: info, warning or critical")
	cmd.Flags().StringSliceVar(&flags.subjects, "subject", nil, "only subjects that match these `patterns`, as the arguments do")
	flags.add(cmd)
	p.zoneFlag(cmd)
	cmd.Flags().IntVarP(&flags.limit, "limit", "n", 0, "show only the latest `number`")
	cmd.Flags().BoolVar(&flags.details, "details", false, "print each in full, as its alert")
	flags.addIncidentFlags(cmd)
	cmd.Flags().BoolVar(&flags.grouped, "by-incident", false, "group the findings by incident")
	cmd.MarkFlagsMutuallyExclusive("details", "by-incident")
	p.completeFlag(cmd, "state", oneOf(finding.Open, finding.Closed, allStates))
	p.completeFlag(cmd, "kind", oneOf(finding.Kinds...))
	p.completeFlag(cmd, "severity", oneOf(finding.Severities...))
	return cmd
}

func (p *program) findings(ctx context.Context, flags findingsFlags) error {
	filter, err := flags.filter(p.now())
	least, severityErr := finding.ParseSeverity(flags.severity)
	if err = errors.Join(err, flags.narrow(&filter), severityErr, checkLimit(flags.limit)); err != nil {
		return err
	}
	found := []finding.Finding{}
	stacks, err := p.survey(ctx, func(site surveyed) error {
		defer p.progress("Reading the ledger", unknownTotal).done()
		own, err := site.installed.Ledger.Findings(ctx, filter)
		found = append(found, own...)
		return err
	})
	if err == nil && len(found) == 0 {
		err = stacks.mustMatch(ctx, filter.Subjects, func(site surveyed, pattern fact.Pattern) (bool, error) { return site.installed.exists(ctx, pattern) })
	}
	if err == nil && len(found) == 0 && len(stacks.unread) == 0 {
		err = flags.mustBeKnown(ctx, stacks.installations()...)
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(found, byTime)
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return !f.Severity.AtLeast(least) })
	if flags.limit > 0 {
		found = found[max(0, len(found)-flags.limit):]
	}
	switch {
	case p.json && flags.grouped:
		return errors.Join(p.out.writeJSON(byIncident(found)), stacks.err())
	case p.json:
		return errors.Join(p.out.writeJSON(found), stacks.err())
	case len(found) == 0 && len(stacks.unread) > 0:
		p.out.linef("No findings in what could be read.")
	case len(found) == 0:
		p.out.linef("No findings.")
	case flags.grouped:
		stacks.printIncidents(p.out, found)
	case flags.details:
		for i, f := range found {
			if i > 0 {
				p.out.linef("\n%s\n", faint.of(strings.Repeat("-", 72)))
			}
			for line := range strings.Lines(alert.Text(f, stacks.placed(f))) {
				p.out.linef("%s", strings.TrimSuffix(line, "\n"))
			}
		}
	default:
		stacks.printFindings(p.out, found)
	}
	stacks.printUnread(p.out)
	return stacks.err()
}

func byTime(a, b finding.Finding) int { return a.Time.Compare(b.Time) }

func (flags findingsFlags) filter(now time.Time) (filter ledger.Filter, err error) {
	if filter.Subjects, err = parsePatterns(flags.subjects); err != nil {
		return filter, err
	}
	switch state := finding.State(flags.state); state {
	case finding.Open, finding.Closed:
		filter.State = state
	case allStates:
	default:
		return filter, fmt.Errorf("--state %q is not a state: want open, closed or all", state)
	}
	for _, kind := range flags.kinds {
		if kinds := texts(finding.Kinds); !slices.Contains(kinds, kind) {
			return filter, fmt.Errorf("--kind %q is not one of %s%s", kind, strings.Join(kinds, ", "), didYouMean(nearest(kind, kinds)))
		}
		filter.Kinds = append(filter.Kinds, finding.Kind(kind))
	}
	period, err := flags.period(now)
	filter.Since, filter.Until = period.Since, period.Until
	return filter, err
}

// printFindings prints a row for each finding, with its headline and, if it is open, what to run.
func (s *survey) printFindings(out *printer, findings []finding.Finding) {
	var rows []row
	for _, f := range findings {
		r := row{under: []cell{uncoloured.of(alert.Headline(f))}, cells: slices.Concat([]cell{uncoloured.of(out.when(f.Time))}, s.where(f.Account, f.Region), []cell{
			severityStyles[f.Severity].of(string(f.Severity)), uncoloured.of(string(f.Kind)),
			bold.of(string(f.Subject)), uncoloured.of(string(f.State)), uncoloured.of(string(f.Repair)),
		})}
		if particulars := report.Particulars(f); particulars != "" {
			r.under = append(r.under, uncoloured.of(particulars))
		}
		if accepted := f.Accepted; !accepted.At.IsZero() {
			r.under = append(r.under, faint.of(fmt.Sprintf("accepted %s by %s%s", out.when(accepted.At), accepted.By, because(accepted.Reason))))
		}
		if f.State == finding.Open {
			r.under = append(r.under, bold.of("next: "+s.next(f)))
		}
		rows = append(rows, r)
	}
	out.table(s.titles("WHEN", "SEVERITY", "KIND", "SUBJECT", "STATE", "REPAIR"), rows)
}
