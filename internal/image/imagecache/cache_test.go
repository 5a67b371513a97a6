//go:build unix

package imagecache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"pgregory.net/rapid"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

const digest = "sha256:0123"

type member = imagetest.Entry

var file, folder, symlink, hardLink = imagetest.File, imagetest.Dir, imagetest.Symlink, imagetest.HardLink

var runnable = v1.Config{Entrypoint: []string{"/fn"}}

func add(c Cache, layers ...[]member) error {
	var built []v1.Layer
	for _, entries := range layers {
		built = append(built, imagetest.Layer(entries...))
	}
	return addImage(c, imagetest.Image(runnable, built...))
}

func addImage(c Cache, image v1.Image) error {
	return c.Add(context.Background(), digest, image, func(int64, int64) {})
}

// listing describes the files and links below dir, but not those that every image gets.
func listing(dir string) string {
	var lines []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		name, _ := filepath.Rel(dir, path)
		if target, err := os.Readlink(path); err == nil {
			lines = append(lines, name+"->"+target)
		} else if text, _ := os.ReadFile(path); !entry.IsDir() && name != "etc/hosts" && name != "etc/resolv.conf" {
			lines = append(lines, name+"="+string(text))
		}
		return nil
	})
	return strings.Join(lines, " ")
}

func TestUnpack(t *testing.T) {
	for name, c := range map[string]struct {
		lower, upper []member
		want         string
	}{
		"a whiteout hides a file or a tree": {
			[]member{file("a", "1"), file("b/c", "2"), file("d", "3")}, []member{file(".wh.a", ""), file(".wh.b", ""), file(".wh.none", "")}, "d=3"},
		"a whiteout spares its own layer": {
			[]member{file("b/old", "1")}, []member{file("a", "2"), file("b/new", "3"), file(".wh.a", ""), file(".wh.b", "")}, "a=2 b/new=3"},
		"an opaque folder keeps only its own layer, in any order": {
			[]member{file("d/old", "1"), file("d/sub/old", "2"), file("e", "3")},
			[]member{file("d/sub/early", "4"), file("d/.wh..wh..opq", ""), file("d/late", "5")}, "d/late=5 d/sub/early=4 e=3"},
		"replacing a file leaves its hard link": {
			[]member{file("a", "1"), hardLink("b", "a")}, []member{file("a", "2"), hardLink("c", "/b")}, "a=2 b=1 c=1"},
		"an entry changes type": {
			[]member{file("a", "1"), file("b/c", "2"), symlink("l", "a")}, []member{folder("a"), file("a/x", "3"), file("b", "4"), file("l", "5")}, "a/x=3 b=4 l=5"},
		"links in a path are the image's own": {
			[]member{folder("usr/lib"), symlink("lib", "/usr/lib"), symlink("up", "../../..")}, []member{file("lib/x", "1"), file("up/y", "2"), file("../../z", "3")},
			"lib->/usr/lib up->../../.. usr/lib/x=1 y=2 z=3"},
		"a folder that becomes a link in one layer": {
			nil, []member{file("a/b/c", "1"), symlink("a", "/t"), file("a/b/d", "2")}, "a->/t t/b/d=2"},
		"devices are left out, and mount points are real": {
			[]member{{Header: tar.Header{Name: "disk", Typeflag: tar.TypeBlock}}, symlink("tmp", "/x"), symlink("etc/hosts", "/y")}, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			cache := Cache{Dir: t.TempDir()}
			if err := add(cache, c.lower, c.upper); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, listing(filepath.Join(cache.imageDir(digest), rootName))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestModesAndTimes(t *testing.T) {
	cache, su := Cache{Dir: t.TempDir()}, file("locked/su", "x")
	su.Mode, su.ModTime = 0o4700, time.Unix(1e9, 0)
	if err := add(cache, []member{{Header: tar.Header{Name: "locked/", Typeflag: tar.TypeDir}}, su}); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(filepath.Join(cache.imageDir(digest), rootName, "locked/su"))
	if err != nil || info.Mode() != 0o755 || !info.ModTime().Equal(su.ModTime) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNothingIsWrittenOutside(t *testing.T) {
	outside := t.TempDir()
	victim, cache := filepath.Join(outside, "victim"), Cache{Dir: filepath.Join(outside, "cache")}
	element := rapid.SampledFrom([]string{"a", "b", "etc", "..", "../../../..", "victim", ".wh.victim", ".wh...", opaqueWhiteout, outside})
	path := rapid.Map(rapid.SliceOfN(element, 1, 3), func(elements []string) string { return strings.Join(elements, "/") })
	entry := rapid.Custom(func(t *rapid.T) member {
		name, target := path.Draw(t, "name"), path.Draw(t, "target")
		return rapid.SampledFrom([]member{file(name, "bad"), folder(name), symlink(name, target), hardLink(name, target)}).Draw(t, "entry")
	})
	if err := os.WriteFile(victim, []byte("good"), 0o600); err != nil {
		t.Fatal(err)
	}
	layers := rapid.SliceOfN(rapid.SliceOfN(entry, 1, 6), 1, 2)
	for seed := range 300 {
		drawn := layers.Example(seed)
		_ = add(cache, drawn...) // many are refused
		if inside := listing(cache.Dir); strings.Contains(inside, "=good") {
			t.Fatalf("seed %d links to a file outside: %s", seed, inside)
		}
		if err := os.RemoveAll(cache.Dir); err != nil || listing(outside) != "victim=good" || len(children(outside)) != 1 {
			t.Fatalf("seed %d left %q, %v", seed, listing(outside), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb, err := tarball.LayerFromOpener(imagetest.Layer(file("zeros", strings.Repeat("0", 2<<20))).Uncompressed)
	if err != nil {
		t.Fatal(err)
	}
	var many []member
	for i := range 300 {
		many = append(many, folder(fmt.Sprint(i)))
	}
	for _, c := range []struct {
		image v1.Image
		want  string
	}{
		{imagetest.Image(runnable, bomb), "larger than the limit of 1Mi"},
		{imagetest.Image(runnable, imagetest.Layer(many...)), "larger than the limit of 1Mi"},
		{imagetest.Image(runnable, imagetest.Layer(symlink("a", "b"), symlink("b", "a"), file("a/c", ""))), "too many symbolic links"},
		{imagetest.Image(runnable, imagetest.Layer(hardLink("a", "missing"))), `layer 1: "a"`},
		{imagetest.Image(runnable, imagetest.Layer(file("a/.wh...", ""))), "a whiteout must name a file"},
		{imagetest.Image(v1.Config{}), "no entrypoint"},
		{imagetest.ImageFor("mips", runnable), "built for linux/mips"},
	} {
		cache := Cache{Dir: t.TempDir(), MaxSize: 1 << 20}
		if err := addImage(cache, c.image); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if left := listing(cache.Dir); left != "" {
			t.Errorf("%q left %.200s", c.want, left)
		}
	}
}

func TestAlteredLayerIsRefused(t *testing.T) {
	r := imagetest.NewRegistry(false)
	defer r.Close()
	layer := imagetest.Layer(file("fn", "good"))
	r.Push(imagetest.Image(runnable, layer), "fn:v1")
	alter := func(w http.ResponseWriter, req *http.Request) bool {
		sum, _ := layer.Digest()
		if !strings.HasSuffix(req.URL.Path, sum.Hex) {
			return false
		}
		other, _ := imagetest.Layer(file("fn", "evil")).Compressed()
		_, err := io.Copy(w, other)
		return err == nil
	}
	r.Intercept.Store(&alter)
	ref, _ := name.ParseReference(r.Host + "/fn:v1")
	image, err := remote.Image(ref, r.Options()...)
	if err != nil {
		t.Fatal(err)
	}
	cache := Cache{Dir: t.TempDir()}
	if err := addImage(cache, image); err == nil || !strings.Contains(err.Error(), "checksum") || cache.Has(digest) {
		t.Errorf("got %v", err)
	}
}

func TestPruneSparesAnImageInUse(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	debris := filepath.Join(cache.Dir, workName, "sha256-dead")
	err := errors.Join(add(cache, []member{file("fn", "x")}), cache.Record(Name{Repository: "r/fn", Tag: "v1", Digest: digest}), os.MkdirAll(debris, 0o700))
	image, openErr := cache.Open(digest)
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	soon := time.Now().Add(time.Hour)
	if removed, inUse, err := cache.Prune(soon); len(removed) != 0 || len(inUse) != 1 || err != nil || listing(image.Root) != "fn=x" {
		t.Errorf("in use: removed %v, kept %v, %v", removed, inUse, err)
	}
	if _, err := os.Stat(debris); err == nil {
		t.Error("a killed pull's folder is still there")
	}
	_ = image.Close()
	if removed, _, err := cache.Prune(soon); len(removed) != 1 || removed[0].Names[0].Tag != "v1" || err != nil || listing(cache.Dir) != "" {
		t.Errorf("closed: removed %v, left %q, %v", removed, listing(cache.Dir), err)
	}
}
