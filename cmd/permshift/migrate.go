package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/convert"
	"github.com/permshift/permshift/internal/plan"
	"github.com/permshift/permshift/internal/setup"
)

func init() { commands = append(commands, newMigrate) }

// sources converts a path, or "-" with the text of stdin, for each value of --from that is not OpenCode's own.
var sources = map[string]func(path string, stdin []byte, o convert.Options) (*convert.Result, error){}

// migrateKinds returns the values of --from.
func migrateKinds() []string {
	return append([]string{"opencode", "session"}, slices.Sorted(maps.Keys(sources))...)
}

type migrateFlags struct {
	output
	convert.Options
	only, dryRun, check bool
	from                string
	bulk                bulkFlags
}

func newMigrate() *cobra.Command {
	var f migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate [PATH...]",
		Short: "Convert an OpenCode 1 setup, prove that it decides the same, and write it",
		Long: `Convert an OpenCode 1 setup, prove that it decides the same, and write it.

PATH is a project folder or its opencode.json (the whole setup either way), a
global config folder, an agent file, or - for stdin to stdout. The default is
the current folder.

Nothing is written if any call would be looser, or if that cannot be decided.
permshift undo takes a migration back.`,
		Example: `  permshift migrate --dry-run          # show the diff and the verdict
  permshift migrate                    # migrate the project in this folder
  permshift migrate --global           # and your global config with it
  permshift migrate --check            # in CI: exit 1 if anything is left to migrate
  permshift migrate -r ~/src           # every setup below a folder
  permshift migrate --from pi          # from Pi's pi-permission-system
  permshift migrate - < opencode.json  # convert one text`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&f.dryRun, "dry-run", "n", false, "print a diff and write nothing")
	flags.BoolVar(&f.check, "check", false, "write nothing, and exit 1 if a file would change")
	flags.BoolVar(&f.Global, "global", false, "migrate your global config too")
	flags.BoolVar(&f.Isolated, "isolated", false, "read nothing outside the project")
	flags.BoolVar(&f.only, "only", false, "write only the files named; the verdict still covers the setup")
	flags.BoolVar(&f.All, "all", false, "also convert the settings that are not permissions")
	flags.BoolVar(&f.Exact, "exact", false, "not stricter either: leave dormant rules out and undo OpenCode's own changes")
	flags.BoolVar(&f.KeepDormant, "keep-dormant", false, "keep the rules that OpenCode 1 never applied, even where that is looser")
	flags.BoolVar(&f.V2Defaults, "v2-defaults", false, "do not restore the prompt for paths outside the project")
	flags.BoolVar(&f.SkipBroken, "skip-broken", false, "leave alone the agent files that OpenCode 1 cannot read")
	flags.BoolVar(&f.Force, "force", false, "write even if the result is looser or undecided")
	flags.StringVar(&f.Cwd, "cwd", "", "also judge a start in this `folder` of the project")
	kinds := migrateKinds()
	flags.StringVar(&f.from, "from", kinds[0], "what PATH holds: "+strings.Join(kinds, ", "))
	completeWith(cmd, "from", kinds...)
	f.bulk.addFlags(cmd, "only", "cwd", "from")
	f.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("exact", "keep-dormant")
	cmd.MarkFlagsMutuallyExclusive("global", "isolated")
	return cmd
}

func (f *migrateFlags) run(cmd *cobra.Command, args []string) error {
	if f.bulk.wanted(cmd) {
		return f.runBulk(cmd, args)
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	switch stdin := slices.Contains(args, "-"); {
	case !slices.Contains(migrateKinds(), f.from):
		return fmt.Errorf("--from %s: choose one of %s", f.from, strings.Join(migrateKinds(), ", "))
	case stdin && len(args) > 1:
		return errors.New("- reads one text from stdin, and takes no other path")
	case stdin && (f.Global || f.only || f.Cwd != ""):
		return errors.New("- converts one text on its own, so --global, --only and --cwd do not apply")
	}

	m, err := newMigration(cmd, f, args)
	if err != nil {
		return err
	}
	jobs, err := f.jobs(args)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if cmd.Context().Err() != nil {
			break
		}
		r, err := f.plan(cmd, job, args)
		if err != nil && len(jobs) == 1 {
			return errors.Join(err, m.close())
		}
		m.finish(job.path, r, err)
	}
	return m.close()
}

// job is one setup to migrate.
type job struct {
	path string
	only []string
}

// jobs returns each setup that the paths name, once.
func (f *migrateFlags) jobs(args []string) ([]job, error) {
	var jobs []job
	places := map[string]int{}
	for _, path := range args {
		key, isFile := path, false
		if f.from == "opencode" && (len(args) > 1 || f.only) {
			s, err := (&setup.Loader{Isolated: true}).Load(path, setup.Options{})
			isFile = err == nil && s.Given != nil
			switch {
			case err != nil && f.only:
				return nil, err
			case err != nil || s.Form == setup.LoneFile:
			case f.only:
				key = s.Disk
			case !isFile || !s.Given.IsAgent():
				key = s.Disk + "\x00" + s.Place.Dir
			}
		}
		i, ok := places[key]
		if !ok {
			i, places[key], jobs = len(jobs), len(jobs), append(jobs, job{path: path})
		}
		if f.only && isFile {
			jobs[i].only = append(jobs[i].only, path)
		}
	}
	if f.only && slices.ContainsFunc(jobs, func(j job) bool { return j.only == nil }) {
		return nil, errors.New("--only writes just the files that are named: name a config or agent file")
	}
	return jobs, nil
}

// plan converts and proves one setup. A project's symlinks may lead into any of the folders in args.
func (f *migrateFlags) plan(cmd *cobra.Command, j job, args []string) (*plan.Result, error) {
	var stdin []byte
	if j.path == "-" {
		var err error
		if stdin, err = setup.ReadAll(cmd.InOrStdin()); err != nil {
			return nil, fmt.Errorf("stdin: %w", err)
		}
	}
	if source := sources[f.from]; source != nil {
		r, err := source(j.path, stdin, f.Options)
		if err != nil {
			return nil, err
		}
		return foreignResult(j.path, r), nil
	}

	loader := &setup.Loader{Isolated: f.Isolated, Allowed: realFolders(args)}
	var s *setup.Setup
	if j.path == "-" {
		s = loader.Text("stdin", stdin, setup.Options{})
	} else {
		var err error
		if s, err = loader.Load(j.path, setup.Options{Cwd: f.Cwd, Nested: true}); err != nil {
			return nil, err
		}
	}
	o := f.planOptions()
	o.Only = j.only
	migrate := plan.Migrate
	if f.from == "session" {
		migrate = plan.Session
	}
	r, err := migrate(s, o)
	if err == nil && j.path == "-" && len(r.Edits) == 0 {
		r.Unchanged = stdin
	}
	return r, err
}

func (f *migrateFlags) planOptions() plan.Options {
	return plan.Options{
		Exact: f.Exact, KeepDormant: f.KeepDormant, V2Defaults: f.V2Defaults,
		Global: f.Global, All: f.All, SkipBroken: f.SkipBroken, Force: f.Force,
	}
}

// realFolders returns the folders among paths, absolute and with symlinks resolved.
func realFolders(paths []string) []string {
	var folders []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, realPath(path))
		}
	}
	return folders
}
