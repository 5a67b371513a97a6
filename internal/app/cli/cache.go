package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/internal/run/resultcache"
	"github.com/fnpipe/fnpipe/progress"
)

func (a *app) cacheCommand() *cobra.Command {
	cmd := a.listingCache(&cobra.Command{
		Use:   "cache",
		Short: "List and remove the images that the sandbox has pulled, and steps' cached results",
		Example: `  fnpipe cache list
  fnpipe cache prune --unused-for 720h`,
	})
	var (
		unusedFor   time.Duration
		onlyResults bool
	)
	prune := &cobra.Command{
		Use:     "prune",
		Short:   "Remove cached results and images, except images that are running",
		Example: "  fnpipe cache prune\n  fnpipe cache prune --unused-for 720h\n  fnpipe cache prune --results",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if unusedFor < 0 {
				return errors.New("--unused-for cannot be negative")
			}
			return withCache(func(cache imagecache.Cache) error {
				err := a.pruneResults(unusedFor)
				if onlyResults {
					return err
				}
				return errors.Join(err, a.pruneImages(cache, unusedFor))
			})
		},
	}
	prune.Flags().DurationVar(&unusedFor, "unused-for", 0, "keep what was used within this `duration`")
	prune.Flags().BoolVar(&onlyResults, "results", false, "remove only the results of steps, and no image")
	cmd.AddCommand(prune, a.listingCache(&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List cached images, and count cached results", Example: "  fnpipe cache list -o json"}))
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
	results := resultcache.Default()
	held, err := results.Usage()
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
	err = output.print(a.stdout, map[string]any{"images": images, "results": held}, rows)
	a.console.Printf("%s, %s, in %s", english.Count(len(entries), "image"), totalSize(entries), cache.Dir)
	if held.Count > 0 {
		a.console.Printf("%s, %s of at most %s, in %s", english.Count(held.Count, "result"), progress.Size(held.Bytes), progress.Size(results.Limit), results.Dir)
	}
	return err
}

func (a *app) pruneResults(unusedFor time.Duration) error {
	removed, err := resultcache.Default().Prune(time.Now().Add(-unusedFor))
	a.console.Printf("removed %s, %s", english.Count(removed.Count, "result"), progress.Size(removed.Bytes))
	return err
}

func (a *app) pruneImages(cache imagecache.Cache, unusedFor time.Duration) error {
	removed, inUse, err := cache.Prune(time.Now().Add(-unusedFor))
	for _, entry := range removed {
		fmt.Fprintf(a.stdout, "removed %s %s\n", namesOf(entry)[0], entry.Digest)
	}
	for _, entry := range inUse {
		a.console.Printf("kept %s, which is in use", namesOf(entry)[0])
	}
	a.console.Printf("removed %s, %s", english.Count(len(removed), "image"), totalSize(removed))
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
