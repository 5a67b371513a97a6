package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/progress"
)

func (a *app) cacheCommand() *cobra.Command {
	cmd := a.listingCache(&cobra.Command{
		Use:   "cache",
		Short: "List and remove the images that the sandbox has pulled",
		Example: `  fnpipe cache list
  fnpipe cache prune --unused-for 720h`,
	})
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
	cmd.AddCommand(prune, a.listingCache(&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List cached images", Example: "  fnpipe cache list -o json"}))
	return cmd
}

// listingCache makes cmd list the cache.
func (a *app) listingCache(cmd *cobra.Command) *cobra.Command {
	var output formatFlag
	output.register(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		return withCache(func(cache imagecache.Cache) error { return a.listCache(cache, output) })
	}
	return cmd
}

func withCache(use func(imagecache.Cache) error) error {
	dir := imagecache.DefaultDir()
	if dir == "" {
		return errors.New("there is no cache folder; set $HOME or $XDG_CACHE_HOME")
	}
	return use(imagecache.Cache{Dir: dir})
}

type cachedImage struct {
	Names    []string `json:"names,omitempty"`
	Digest   string   `json:"digest"`
	Bytes    int64    `json:"bytes"`
	LastUsed string   `json:"lastUsed"`
}

func (a *app) listCache(cache imagecache.Cache, output formatFlag) error {
	entries, err := cache.List()
	if err != nil {
		return err
	}
	images, rows := []cachedImage{}, [][]string{{"IMAGE", "DIGEST", "SIZE", "LAST USED"}}
	for _, entry := range entries {
		names := namesOf(entry)
		images = append(images, cachedImage{names[:len(entry.Names)], entry.Digest, entry.Size, entry.LastUsed.UTC().Format(time.RFC3339)})
		for _, name := range names {
			rows = append(rows, []string{name, entry.Digest, progress.Size(entry.Size), entry.LastUsed.Format("2006-01-02 15:04")})
		}
	}
	if len(entries) == 0 {
		rows = nil
	}
	err = output.print(a.stdout, map[string]any{"images": images}, rows)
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
	return progress.Size(bytes)
}
