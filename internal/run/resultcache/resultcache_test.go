package resultcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
)

// painter is an external function that replaces one text with another, and counts its calls.
type painter struct {
	from, to    string
	calls, exit int
}

func (p *painter) Process(_ context.Context, list *function.ResourceList) error {
	p.calls++
	output := strings.ReplaceAll(string(list.Marshal()), p.from, p.to) + "results: [{message: painted}]\n"
	return list.Unmarshal([]byte(output), []byte("logged"), p.exit)
}

const paint = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  colour: red # stays\n"

// call returns all that a caller sees.
func call(t *testing.T, fn function.KRM, input string) string {
	t.Helper()
	stream, err := resource.ReadStream("input", strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	list := &function.ResourceList{Items: stream.Resources}
	var seen strings.Builder
	err = errors.Join(fn.Process(t.Context(), list), resource.WriteDocuments(&seen, list.Items))
	return fmt.Sprint(seen.String(), list.Results, list.Stderr, err)
}

func newCache(t *testing.T) *Cache {
	return &Cache{Dir: filepath.Join(t.TempDir(), "results"), Limit: DefaultLimit}
}

func TestOnlyTheSameProgramAndInputAreReplayed(t *testing.T) {
	c, p := newCache(t), &painter{from: "red", to: "blue"}
	first := call(t, c.Wrap("one", p), paint)
	if again := call(t, c.Wrap("one", p), paint); again != first || p.calls != 1 || !strings.Contains(again, "blue # stays") {
		t.Errorf("%d calls gave %q and then %q", p.calls, first, again)
	}
	call(t, c.Wrap("two", p), paint)
	call(t, c.Wrap("one", p), paint+"  size: 1\n")
	if p.calls != 3 {
		t.Errorf("another program and another input made %d calls in all, not 3", p.calls)
	}
}

func TestFailuresAndSecretsAreNotKept(t *testing.T) {
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {pin: x}\n"
	for name, c := range map[string]struct {
		painter
		input string
	}{
		"a failure":              {painter{from: "red", to: "blue", exit: 1}, paint},
		"a Secret in the input":  {painter{from: "Secret", to: "Other"}, secret},
		"a Secret in the output": {painter{from: "ConfigMap", to: "Secret"}, paint},
	} {
		cache := newCache(t)
		call(t, cache.Wrap("", &c.painter), c.input)
		if held, err := cache.Usage(); held.Count != 0 || err != nil || c.calls != 1 {
			t.Errorf("%s left %v, %v", name, held, err)
		}
	}
}

func TestAnEntryIsPrivateAndIsNotTrustedIfDamaged(t *testing.T) {
	c, p := newCache(t), &painter{from: "red", to: "blue"}
	want := call(t, c.Wrap("", p), paint)
	files, err := c.list()
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	name := filepath.Join(c.Dir, files[0].Name())
	stored, err := os.ReadFile(name)
	if err != nil || strings.Contains(string(stored), "colour") || filepath.Separator == '/' && files[0].Mode() != 0o600 {
		t.Errorf("the entry is %v %q, %v", files[0].Mode(), stored, err)
	}
	for i, damaged := range [][]byte{nil, stored[:len(stored)/2], append([]byte{^stored[0]}, stored[1:]...)} {
		if err := os.WriteFile(name, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := call(t, c.Wrap("", p), paint); got != want || p.calls != i+2 {
			t.Errorf("damage %d gave %q after %d calls", i, got, p.calls)
		}
	}
}

func TestTheLeastRecentlyUsedGo(t *testing.T) {
	c, p := newCache(t), &painter{from: "red", to: "blue"}
	c.Limit = 10 * onDisk(1)
	const others = 30
	for i := range others {
		call(t, c.Wrap("favourite", p), paint)
		call(t, c.Wrap(fmt.Sprint(i), p), paint)
	}
	c.Trim()
	if held, err := c.Usage(); held.Bytes != c.Limit || err != nil || p.calls != others+1 {
		t.Errorf("it holds %v after %d calls, %v", held, p.calls, err)
	}
	if removed, err := c.Prune(time.Now().Add(-time.Hour)); removed.Count != 0 || err != nil {
		t.Errorf("pruning the old removed %v, %v", removed, err)
	}
	if removed, err := c.Prune(time.Now()); removed.Count != 10 || err != nil {
		t.Errorf("pruning all removed %v, %v", removed, err)
	}
}
