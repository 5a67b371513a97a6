package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/frontend"
	"github.com/fnpipe/fnpipe/internal/imagecache"
)

func (a *app) cacheCommand() *cobra.Command {
	list := func(*cobra.Command, []string) error { return withCache(a.listCache) }
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "List and remove the images that the sandbox has pulled",
		Example: `  fnpipe cache list
  fnpipe cache prune --unused-for 720h`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	var unusedFor time.Duration
	prune := &cobra.Command{
		Use:     "prune",
		Short:   "Remove cached images, except those that are running",
		Example: "  fnpipe cache prune\n  fnpipe cache prune --unused-for 720h",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if unusedFor < 0 {
				return errors.New("--unused-for cannot be negative")
			}
			return withCache(func(cache imagecache.Cache) error { return a.pruneCache(cache, unusedFor) })
		},
	}
	prune.Flags().DurationVar(&unusedFor, "unused-for", 0, "keep images that were used within this `duration`")
	cmd.AddCommand(prune, &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List cached images", Example: "  fnpipe cache list", Args: cobra.NoArgs, RunE: list})
	return cmd
}

func withCache(use func(imagecache.Cache) error) error {
	dir := imagecache.DefaultDir()
	if dir == "" {
		return errors.New("there is no cache folder; set $HOME or $XDG_CACHE_HOME")
	}
	return use(imagecache.Cache{Dir: dir})
}

func (a *app) listCache(cache imagecache.Cache) error {
	entries, err := cache.List()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	if len(entries) > 0 {
		fmt.Fprintln(table, "IMAGE\tDIGEST\tSIZE\tLAST USED")
	}
	for _, entry := range entries {
		for _, name := range namesOf(entry) {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, entry.Digest, frontend.FormatSize(entry.Size), entry.LastUsed.Format("2006-01-02 15:04"))
		}
	}
	err = table.Flush()
	a.console.Printf("%s, %s, in %s", plural(len(entries), "image"), totalSize(entries), cache.Dir)
	return err
}

func (a *app) pruneCache(cache imagecache.Cache, unusedFor time.Duration) error {
	removed, inUse, err := cache.Prune(time.Now().Add(-unusedFor))
	for _, entry := range removed {
		fmt.Fprintf(a.stdout, "removed %s %s\n", namesOf(entry)[0], entry.Digest)
	}
	for _, entry := range inUse {
		a.console.Printf("kept %s, which is in use", namesOf(entry)[0])
	}
	a.console.Printf("removed %s, %s", plural(len(removed), "image"), totalSize(removed))
	return err
}

func namesOf(entry imagecache.Entry) (names []string) {
	for _, name := range entry.Names {
		if name.Tag != "" {
			name.Repository += ":" + name.Tag
		}
		names = append(names, name.Repository)
	}
	if len(names) == 0 {
		return []string{"<none>"}
	}
	return names
}

func totalSize(entries []imagecache.Entry) string {
	var bytes int64
	for _, entry := range entries {
		bytes += entry.Size
	}
	return frontend.FormatSize(bytes)
}
