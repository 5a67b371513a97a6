package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

type evalFlags struct {
	planner plannerFlags
	outputFlags
	spec           kpt.Step
	match, exclude selectorFlags
	configFile     string
	save           bool
	stepType       string
}

func (f *evalFlags) register(cmd *cobra.Command) {
	f.planner.register(cmd)
	(*containerFlags)(&f.planner.Container).register(cmd)
	f.outputFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.spec.Function, "function", "f", "", "run the function `ID[@CONSTRAINT]`, or with --allow-exec the project in ./DIR")
	flags.StringVarP(&f.spec.Image, "image", "i", "", "run this `image`")
	flags.StringVar(&f.spec.Exec, "exec", "", "run this `command`")
	flags.StringVar(&f.spec.Tag, "tag", "", "the release: a version, a semver constraint or a `tag`")
	flags.StringVar(&f.configFile, "fn-config", "", "read the function's config, or a .star script, from `FILE`")
	flags.StringVar(&f.spec.When, "condition", "", "run only if this CEL `expression` over resources is true, as a step's when")
	flags.StringVar(&f.spec.Resources.Memory, "memory", "", "the memory that the function needs, a `quantity` such as 1Gi")
	flags.StringVar(&f.spec.Resources.CPU, "cpu", "", "the CPU that the function needs, a `quantity` such as 500m")
	flags.StringVar(&f.spec.Timeout, "timeout", "", "stop the function after this `duration` (default 5m)")
	flags.BoolVarP(&f.save, "save", "s", false, "add the step to the Kptfile")
	flags.StringVarP(&f.stepType, "type", "t", "mutator", "save the step as a `mutator|validator`")
	flags.BoolP("include-meta-resources", "m", false, "")
	cobra.CheckErr(flags.MarkHidden("include-meta-resources"))
	f.match.register(flags, "match", "select")
	f.exclude.register(flags, "exclude", "leave out")

	cmd.MarkFlagsOneRequired("function", "image", "exec")
	exclusiveFlags(cmd, "function", "image", "exec")
	completeFlag(cmd, "type", "mutator", "validator")
	completeFlag(cmd, "function", builtinIDs(function.ProtocolKRM)...)
}

func builtinIDs(protocol function.Protocol) (ids []string) {
	for _, f := range builtin.Functions() {
		if f.Protocol == protocol {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// step builds the step from the flags and the arguments after "--".
func (f *evalFlags) step(arguments []string) (step render.Step, err error) {
	spec := f.spec
	if id, tag, ok := strings.Cut(spec.Function, "@"); ok && !function.IsFolderPath(spec.Function) {
		if spec.Tag != "" {
			return step, errors.New("give the release after \"@\" or with --tag, not both")
		}
		spec.Function, spec.Tag = id, tag
	}
	switch {
	case f.stepType != "mutator" && f.stepType != "validator":
		return step, fmt.Errorf("--type must be mutator or validator, not %q", f.stepType)
	case spec.Exec != "" && f.planner.Container.Given():
		return step, errors.New("--mount, --env, --network and --as-current-user are for images, not --exec")
	case len(arguments) > 0 && f.configFile != "":
		return step, errors.New("give the function's config with --fn-config or after \"--\", not both")
	}
	if spec.Selectors, err = f.match.selectors(); err != nil {
		return step, err
	}
	if spec.Exclude, err = f.exclude.selectors(); err != nil {
		return step, err
	}
	kind, values, err := configArguments(arguments)
	if spec.ConfigMap = values; err != nil {
		return step, err
	} else if f.save && kind != "ConfigMap" {
		return step, fmt.Errorf("--save cannot record a config of kind %s; put it in a file and use --fn-config", kind)
	}
	if step, err = render.NewStep(spec, f.planner.Prefix()); err != nil {
		return step, err
	}
	step.Config = render.InlineConfig(kind, spec.ConfigMap)
	switch {
	case f.configFile == "":
		return step, nil
	case step.RunsScriptFile(f.configFile):
		step.Config = render.ScriptConfig(filepath.Base(f.configFile))
	default:
		if step.Config, err = readConfig(f.configFile); err != nil {
			return step, err
		}
	}
	dir := filepath.Dir(f.configFile)
	origin := &function.Origin{File: f.configFile, Input: step.Config.Root, Dir: dir, Root: dir}
	step.Origin = origin
	err = step.LoadScript(func(name string) (file, text string, err error) {
		location, err := origin.Resolve(name)
		if err != nil {
			return "", "", fmt.Errorf("%s %w", name, err)
		}
		text, err = resource.ReadText(location)
		return filepath.Join(dir, name), text, err
	})
	return step, err
}

// configArguments reads [KIND] KEY=VALUE..., which follow "--".
func configArguments(arguments []string) (kind string, values map[string]string, err error) {
	kind = "ConfigMap"
	if len(arguments) > 0 && !strings.Contains(arguments[0], "=") {
		kind, arguments = arguments[0], arguments[1:]
	}
	values, err = keyValues("the arguments after \"--\"", arguments)
	return kind, values, err
}

func readConfig(name string) (*resource.Resource, error) {
	configs, err := resource.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("--fn-config: %w", err)
	}
	if len(configs) != 1 {
		return nil, fmt.Errorf("--fn-config: %s holds %d resources, but must hold one", name, len(configs))
	}
	return resource.New(configs[0].Root), nil
}

// configIn returns the name in a tree of the --fn-config file, or "" if it is outside.
func (f *evalFlags) configIn(tree *resource.Tree) string {
	if f.configFile == "" {
		return ""
	}
	dir, err := paths.Real(filepath.Dir(f.configFile))
	name, inside := paths.Below(tree.Dir, filepath.Join(dir, filepath.Base(f.configFile)))
	if err != nil || !inside {
		return ""
	}
	return filepath.ToSlash(name)
}

type selectorFlags struct {
	prefix              string
	selector            kpt.Selector
	labels, annotations []string
}

func (f *selectorFlags) register(flags *pflag.FlagSet, prefix, verb string) {
	f.prefix = prefix
	flags.StringVar(&f.selector.APIVersion, prefix+"-api-version", "", verb+" resources of this `apiVersion`")
	flags.StringVar(&f.selector.Kind, prefix+"-kind", "", verb+" resources of this `kind`")
	flags.StringVar(&f.selector.Name, prefix+"-name", "", verb+" resources with this `name`")
	flags.StringVar(&f.selector.Namespace, prefix+"-namespace", "", verb+" resources in this `namespace`")
	flags.StringArrayVar(&f.labels, prefix+"-labels", nil, verb+" resources with the label `KEY=VALUE`")
	flags.StringArrayVar(&f.annotations, prefix+"-annotations", nil, verb+" resources with the annotation `KEY=VALUE`")
}

func (f *selectorFlags) selectors() (_ []kpt.Selector, err error) {
	s := f.selector
	if s.Labels, err = keyValues("--"+f.prefix+"-labels", f.labels); err != nil {
		return nil, err
	}
	if s.Annotations, err = keyValues("--"+f.prefix+"-annotations", f.annotations); err != nil || s.IsEmpty() {
		return nil, err
	}
	return []kpt.Selector{s}, nil
}

func keyValues(source string, pairs []string) (map[string]string, error) {
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%s: %q is not of the form KEY=VALUE", source, pair)
		}
		values[key] = value
	}
	return values, nil
}
