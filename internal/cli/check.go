package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"

	"revguard/internal/cli/check"
	"revguard/internal/cli/inventory"
	"revguard/internal/cli/plan"
	"revguard/internal/core/finding"
	"revguard/internal/core/settings"
)

// reportFlags are those that check and scan share.
type reportFlags struct {
	markdown  bool
	failOn    string
	revisions int
}

// never is the --fail-on that no finding reaches.
const never = "never"

func (p *program) addReportFlags(cmd *cobra.Command, f *reportFlags, failOn string) {
	cmd.Flags().BoolVar(&f.markdown, "markdown", false, "print Markdown, as for a pull request")
	cmd.Flags().StringVar(&f.failOn, "fail-on", failOn, "exit with 1 if a finding has this `severity` or more: info, warning, critical or never")
	cmd.Flags().IntVar(&f.revisions, "revisions", inventory.DefaultDepth, "`number` of each family's latest revisions to read from ECS")
	p.completeFlag(cmd, "fail-on", oneOf("info", "warning", "critical", never))
}

// mostRevisions is all that a family can have.
const mostRevisions = 1_000_000

func (f *reportFlags) check(json bool) error {
	if _, err := finding.ParseSeverity(f.failOn); err != nil && f.failOn != never {
		return fmt.Errorf("--fail-on %q is not a severity: want info, warning, critical or never", f.failOn)
	}
	if f.revisions < 1 || f.revisions > mostRevisions {
		return fmt.Errorf("--revisions %d: want a number from 1 to %d", f.revisions, mostRevisions)
	}
	if json && f.markdown {
		return errors.New("--json and --markdown cannot be given together")
	}
	return nil
}

func (f *reportFlags) fails(severity finding.Severity) bool {
	return f.failOn != never && severity.AtLeast(finding.Severity(f.failOn))
}

func (p *program) checkCommand() *cobra.Command {
	var (
		flags  reportFlags
		in     checkInput
		strict bool
	)
	cmd := &cobra.Command{
		Use:     "check [FILE]",
		GroupID: groupLook,
		Short:   "Say what a Terraform plan or a CloudFormation change set would really do to ECS",
		Long: `Say whether an apply would roll a service back, bring back an older image, lose a
setting or not ship one, register a revision that changes nothing, or deregister
one that is still in use.

FILE holds what "terraform show -json" or "tofu show -json" prints for a saved plan,
or what "aws cloudformation describe-change-set --include-property-values" prints.
"-" is standard input. --change-set reads a change set from AWS instead.

It reads live ECS, and the ledger if there is a stack. It writes nothing.

Exit status: 0, or 1 if a finding reaches --fail-on, or 2 for an error.`,
		Example: `  terraform plan -out=tfplan && terraform show -json tfplan | revguard check -
  revguard check plan.json --markdown > comment.md
  revguard check plan.json --offline --fail-on critical
  revguard check --change-set release --stack-name shop --strict`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.path = cmp.Or(args...)
			if err := in.validate(); err != nil {
				return misuse(cmd, err)
			}
			return p.check(cmd.Context(), in, flags, strict)
		},
	}
	p.addReportFlags(cmd, &flags, string(finding.Warning))
	cmd.Flags().BoolVar(&in.offline, "offline", false, "use only the file, and say what that cannot tell")
	cmd.Flags().BoolVar(&strict, "strict", false, "also exit with 1 if anything could not be judged")
	cmd.Flags().StringVar(&in.changeSet, "change-set", "", "`name` or ARN of a CloudFormation change set")
	cmd.Flags().StringVar(&in.stack, "stack-name", "", "`name` of the stack that --change-set belongs to")
	cmd.Flags().StringVar(&in.template, "template", "", "`file` with the change set's template, in place of the one in AWS")
	return cmd
}

func (p *program) check(ctx context.Context, in checkInput, flags reportFlags, strict bool) error {
	if err := flags.check(p.json); err != nil {
		return err
	}
	planned, err := p.readPlanned(ctx, in)
	if err != nil {
		return err
	}
	opts := check.Options{Stack: p.stackName, Now: p.env.Clock.Now()}
	if opts.Settings, err = settings.Parse(nil); err != nil {
		return err
	}
	var remarks []check.Remark
	if !in.offline && !planned.Empty() {
		if remarks, err = p.goLive(ctx, &opts, flags.revisions); err != nil {
			return withOfflineHint(err)
		}
	}
	bar := p.progress("Checking", len(planned.Definitions)+len(planned.Users))
	opts.Progress = bar.add
	report, err := check.Run(ctx, planned, opts)
	bar.done()
	if err != nil {
		return err
	}
	report.Unjudged = append(report.Unjudged, remarks...)

	switch {
	case p.json:
		err = p.out.writeJSON(report)
	case flags.markdown:
		p.out.write(checkMarkdown(report))
	default:
		p.printCheck(report)
	}
	if err == nil && (len(report.Findings) > 0 && flags.fails(report.Findings[0].Severity) || strict && len(report.Unjudged) > 0) {
		return errNegative
	}
	return err
}

// site returns the account and region that the credentials are for.
func (p *program) site(ctx context.Context) (finding.Site, error) {
	cfg, err := p.connect(ctx)
	if err != nil {
		return finding.Site{}, err
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return finding.Site{}, err
	}
	return finding.Site{Account: aws.ToString(caller.Account), Region: cfg.Region, Stack: p.stackName}, nil
}

// goLive gives a check live ECS, and the stack's ledger and settings if there is
// one. A stack that was asked for by name has to be there.
func (p *program) goLive(ctx context.Context, opts *check.Options, depth int) (remarks []check.Remark, err error) {
	site, err := p.site(ctx)
	if err != nil {
		return nil, err
	}
	opts.Live = &check.Live{Place: plan.Place{Account: site.Account, Region: site.Region}, Clock: p.env.Clock, Depth: depth}
	switch in, err := p.stack(ctx); {
	case err == nil:
		opts.Live.Ledger, opts.Settings = in.Ledger, in.Settings
	case p.stackName != finding.DefaultStack, ctx.Err() != nil:
		return nil, err
	case !errors.Is(err, errNoStack):
		remarks = append(remarks, check.Remark{Reason: "the ledger, if there is one, was not read: " + p.word(err)})
	}
	opts.Live.ECS, err = p.fleet(ctx)
	return remarks, err
}
