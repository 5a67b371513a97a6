package cli

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/project"
)

type volumeFlags struct {
	kind, source, path, size, medium string
	readOnly                         bool
}

func (a *app) volumesCommand() *cobra.Command {
	var f volumeFlags
	add := editing(&cobra.Command{
		Use:   "add",
		Short: "Add a volume, or replace the one at its path",
		Example: `  fnpipe config volumes add -t secret -s api-keys -m /etc/keys
  fnpipe config volumes add -t emptydir -m /cache --size 1Gi`,
		Args: cobra.NoArgs,
	}, func(p *project.Project, _ []string) error {
		volume, err := f.volume()
		if err == nil {
			p.SetVolume(volume)
		}
		return err
	})
	flags := add.Flags()
	flags.StringVarP(&f.kind, "type", "t", "", "the volume's type: `configmap|secret|pvc|emptydir`")
	flags.StringVarP(&f.source, "source", "s", "", "the `name` of the ConfigMap, Secret or claim")
	flags.BoolVarP(&f.readOnly, "read-only", "r", false, "mount a pvc read-only")
	flags.StringVar(&f.size, "size", "", "limit an emptydir to this `quantity`")
	flags.StringVar(&f.medium, "medium", "", "keep an emptydir in `Memory`")
	completeFlag(add, "type", "configmap", "secret", "pvc", "emptydir")

	remove := editing(&cobra.Command{
		Use:     "remove",
		Aliases: []string{"rm"},
		Short:   "Remove a volume",
		Example: `  fnpipe config volumes remove -m /cache`,
		Args:    cobra.NoArgs,
	}, func(p *project.Project, _ []string) error {
		if !p.RemoveVolume(f.path) {
			return fmt.Errorf("%s has no volume at %q", p.Name, f.path)
		}
		return nil
	})
	for _, cmd := range []*cobra.Command{add, remove} {
		cmd.Flags().StringVarP(&f.path, "mount-path", "m", "", "the volume's `path` in the function's container")
		cobra.CheckErr(cmd.MarkFlagRequired("mount-path"))
	}
	return a.settingCommand("volumes", "volumes", volumeTable, add, remove)
}

func (f *volumeFlags) volume() (v funcyaml.Volume, err error) {
	switch v.Path = f.path; strings.ToLower(f.kind) {
	case "configmap":
		v.ConfigMap = f.source
	case "secret":
		v.Secret = f.source
	case "pvc":
		v.PersistentVolumeClaim = &funcyaml.Claim{ClaimName: f.source, ReadOnly: f.readOnly}
	case "emptydir":
		v.EmptyDir = &funcyaml.EmptyDir{Medium: f.medium, SizeLimit: f.size}
	default:
		return v, fmt.Errorf("--type must be configmap, secret, pvc or emptydir, not %q", f.kind)
	}
	switch {
	case !path.IsAbs(f.path):
		err = fmt.Errorf("--mount-path must be absolute, not %q", f.path)
	case v.EmptyDir != nil && (f.source != "" || f.readOnly):
		err = errors.New("an emptydir takes neither --source nor --read-only")
	case v.EmptyDir == nil && f.source == "":
		err = fmt.Errorf("name the %s with --source", f.kind)
	case v.EmptyDir == nil && f.size+f.medium != "":
		err = errors.New("--size and --medium are for an emptydir")
	}
	return v, err
}

func volumeTable(p *project.Project) (any, [][]string) {
	rows := [][]string{{"PATH", "TYPE", "SOURCE"}}
	for _, v := range p.Run.Volumes {
		kind, source := "secret", v.Secret
		switch claim := v.PersistentVolumeClaim; {
		case v.ConfigMap != "":
			kind, source = "configmap", v.ConfigMap
		case v.EmptyDir != nil:
			kind, source = "emptydir", v.EmptyDir.Medium+" "+v.EmptyDir.SizeLimit
		case claim != nil && claim.ReadOnly:
			kind, source = "pvc", claim.ClaimName+" (read-only)"
		case claim != nil:
			kind, source = "pvc", claim.ClaimName
		}
		rows = append(rows, []string{v.Path, kind, source})
	}
	return append([]funcyaml.Volume{}, p.Run.Volumes...), rows
}
