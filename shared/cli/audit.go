package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/config"
	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/driver/inspect"
	"github.com/zonewarden/zonewarden/shared/internal/report/audit"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// auditOutput is the JSON output of audit. The fields after the report are only for --prune.
type auditOutput struct {
	audit.Report
	// Digest approves Changes, if they are only planned.
	Digest     string             `json:"digest,omitempty"`
	Changes    []result.Change    `json:"changes,omitzero"`
	Conditions []result.Condition `json:"conditions,omitzero"`
}

type auditFlags struct {
	prune             bool
	approve, endpoint string
}

func auditCommand(c *console) *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "audit [ZONE...]",
		Short: "Find what is wrong in zones, read-only",
		Long: `Read the zones that the rules name, or those given, and report dangling delegations
and CNAMEs, what zonewarden, external-dns or a cloud left behind for clusters that
are gone, links to missing networks, and private addresses in public zones.

It needs only read access. With a ZONE it needs no config, and it never makes a
ledger. What it cannot prove is listed as unchecked, and is not a finding. The exit
status is 3 if it finds something, and otherwise 1 if a zone could not be read.

--prune lists the orphans that bear this installation's marker, with a digest.
With --approve it deletes exactly those, and zonewarden restore can put them back.`,
		Example: `  zonewarden audit route53:corp.example
  zonewarden audit --output markdown
  zonewarden audit --prune`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.Flags().BoolVar(&flags.prune, "prune", false, "list our own orphans, with a digest that approves their deletion")
	cmd.Flags().StringVar(&flags.approve, "approve", "", "with --prune, delete the orphans that have this `digest`")
	cmd.Flags().StringVar(&flags.endpoint, "endpoint", "", "without a config, reach the zones' cloud at this `URL`, such as the sandbox's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		zones, err := parseZones(args)
		if err != nil {
			return err
		}
		// A large zone is most of the heap, and by default the heap may grow to twice its size.
		defer limitHeapGrowth(25)()
		switch withoutConfig := len(zones) > 0 && !flags.prune && c.hasNoConfig(); {
		case cmd.Flags().Changed("approve") && !flags.prune:
			return errors.New("--approve goes with --prune")
		case withoutConfig:
			return c.auditWithoutConfig(cmd.Context(), zones, flags.endpoint)
		case flags.endpoint != "":
			return errors.New("--endpoint is for a ZONE without a config: in a config, each cloud's block has its own endpoint")
		case !flags.prune && c.hasNoConfig():
			return errors.New("name a zone, such as route53:corp.example, or a config with --config")
		}
		return c.withApp(func(a *app.App) error { return c.auditWithConfig(cmd.Context(), a, zones, flags) })
	}
	return cmd
}

func parseZones(args []string) ([]model.ZoneRef, error) {
	var zones []model.ZoneRef
	for _, text := range args {
		zone, err := driver.ParseZone(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		zones = append(zones, zone)
	}
	return zones, nil
}

// hasNoConfig is false if the user has named one, even if it is missing.
func (c *console) hasNoConfig() bool {
	_, err := os.Stat(defaultConfig)
	return c.configPath == "" && os.Getenv("ZONEWARDEN_CONFIG") == "" && errors.Is(err, fs.ErrNotExist)
}

func auditInput(cfg *config.Config, zones []model.ZoneRef, log *slog.Logger) audit.Input {
	drivers := driver.Open(cfg.Blocks, cfg.Owner)
	in := audit.Input{
		Config: cfg, Zones: zones, Reader: drivers.Reader(), Clusters: drivers.Source(), Directories: inspect.OpenDirectories(cfg.Blocks),
		Ask: audit.AskOnPort("53"), LookUpNS: net.DefaultResolver.LookupNS, Now: time.Now, Log: log, AtOnce: 4,
	}
	for _, spec := range driver.Specs() {
		for _, scope := range drivers.Scopes(spec.Name) {
			in.Scopes = append(in.Scopes, scope.Name)
		}
	}
	return in
}

func (c *console) auditWithoutConfig(ctx context.Context, zones []model.ZoneRef, endpoint string) error {
	blocks, err := config.DefaultBlocks(zones, endpoint)
	if err != nil {
		return err
	}
	log, done := c.logger()
	defer done()
	return c.showAudit(ctx, auditOutput{Report: audit.Run(ctx, auditInput(&config.Config{Blocks: blocks}, zones, log))})
}

func (c *console) auditWithConfig(ctx context.Context, a *app.App, zones []model.ZoneRef, flags auditFlags) error {
	in := auditInput(a.Readers.Config, zones, a.Readers.Log)
	if in.Ledger, in.OnlyOrphans = a.Store, flags.prune; !flags.prune {
		return c.showAudit(ctx, auditOutput{Report: audit.Run(ctx, in)})
	}
	// It never activates a config: under a new one, or on an empty ledger, wanted resources could pass for orphans.
	run, err := a.Begin(ctx)
	if errors.Is(err, engine.ErrEmptyLedger) {
		return fmt.Errorf("the ledger in %s is empty, so nothing can be pruned: check the config's store or, if the ledger was lost, reconcile first", a.Readers.Config.Store)
	} else if err != nil {
		return err
	}
	report := audit.Run(ctx, in)
	if approved := report.Approved(flags.approve); len(approved) > 0 && ctx.Err() == nil {
		pruned, err := run.Prune(ctx, approved, new(runFlags).waitLimits())
		if err != nil {
			return err
		}
		return c.showPruned(report, result.Of(pruned, result.Tally{}))
	}
	if flags.approve != "" && len(report.Prunable) > 0 {
		c.errs.line(yellow("note:"), plain("the digest is not that of the list as it is now, so nothing was deleted"))
	}
	planned := engine.Report{Domains: map[model.ZoneID]model.Name{}}
	for _, orphan := range report.Prunable {
		planned.Changes, planned.Domains[orphan.Key.Zone] = append(planned.Changes, orphan.Deletion(engine.Planned)), orphan.Domain
	}
	return c.showAudit(ctx, auditOutput{Report: report, Digest: report.Digest(), Changes: result.Of(planned, result.Tally{}).Changes})
}

// showPruned leaves out of the findings the orphans that were approved: each is now gone, or has a condition.
func (c *console) showPruned(report audit.Report, pruned result.Result) error {
	report.Findings = withoutResources(report.Findings, report.Prunable)
	answer := auditOutput{Report: report, Changes: pruned.Changes, Conditions: pruned.Conditions}
	if err := c.printAuditOutput(answer); err != nil {
		return err
	}
	if err := exitStatusOf(pruned); err != nil {
		return err
	}
	return answer.exitStatus()
}

func withoutResources(findings []audit.Finding, orphans []engine.Orphan) []audit.Finding {
	dropped := map[result.Resource]bool{}
	for _, orphan := range orphans {
		resource := result.ResourceOf(orphan.Key)
		resource.Domain = string(orphan.Domain)
		dropped[resource] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return dropped[f.Resource] })
}

func (c *console) showAudit(ctx context.Context, answer auditOutput) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.printAuditOutput(answer); err != nil {
		return err
	}
	return answer.exitStatus()
}

func (o auditOutput) exitStatus() error {
	switch {
	case len(o.Findings) > 0:
		return exitAttention
	case o.Failed:
		return exitError
	}
	return nil
}
