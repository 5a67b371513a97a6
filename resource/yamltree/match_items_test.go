package yamltree

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestCommentsFollowTheirItems removes and adds items beside edited ones, in place and as a script would.
func TestCommentsFollowTheirItems(t *testing.T) {
	shapes := []func(id string) string{
		func(id string) string { return fmt.Sprintf("host: %s.example.com # of %[1]s\n  http: {port: 80}", id) },
		func(id string) string { return fmt.Sprintf("effect: NoSchedule\n  key: %s # of %[1]s\n  port: 80", id) },
		func(id string) string { return fmt.Sprintf("name: data\n  path: /mnt/%s # of %[1]s\n  port: 80", id) },
		func(id string) string { return fmt.Sprintf("%s.example.com:80 # of %[1]s", id) },
	}
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 5))
		shape, source := pick(r, shapes...), "list:\n"
		var ids []string
		for i := range 1 + r.IntN(5) {
			ids = append(ids, fmt.Sprint("item", i))
			source += fmt.Sprintf("# above %s\n- %s\n", ids[i], shape(ids[i]))
		}
		doc := parseOne(t, source)
		root, byScript := doc.Root.Clone(), r.IntN(4) > 0
		if byScript {
			root = remade(t, root)
		}
		list, removed := root.Get("list"), ""
		if i := r.IntN(len(ids)); len(ids) > 1 && r.IntN(2) == 0 {
			removed, ids = ids[i], slices.Delete(slices.Clone(ids), i, i+1)
			list.setChildren(slices.Delete(list.children(), i, i+1))
		}
		for _, item := range list.children() {
			if r.IntN(2) == 0 {
				item.Walk(func(_ []PathStep, n *Node) bool {
					if strings.HasSuffix(n.Text(), "80") {
						n.SetPlain(n.Text() + "80")
					}
					return true
				})
			}
		}
		if removed == "" {
			list.setChildren(slices.Insert(list.children(), r.IntN(len(ids)+1), remade(t, parseOne(t, "- "+shape("added")).Root.Item(0))))
		}
		if byScript {
			root = Reconcile(doc.Root, root)
		}
		text, err := doc.Render(root)
		if err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == removed })
		var got []string
		for _, item := range parseOne(t, text).Root.Get("list").children() {
			id := regexp.MustCompile(`item\d|added`).FindString(fmt.Sprint(item.Value()))
			if comments := strings.Join(item.Comments(), ""); id != "added" && comments == "# above "+id+"# of "+id {
				got = append(got, id)
			} else if id != "added" || comments != "" {
				got = append(got, "wrong")
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n%s\nbecame\n%s", seed, source, text)
		}
	}
}

func TestAnItemThatIsLikeNoneKeepsItsPlaceOnlyIfThatIsSure(t *testing.T) {
	const source = "a:\n- one # 1\n- two # 2\n- three # 3\n"
	for output, want := range map[string]string{
		"a: [x, z, three]": "a:\n- x # 1\n- z # 2\n- three # 3\n",
		"a: [x, three]":    "a:\n- x\n- three # 3\n",
	} {
		if got := reconciled(t, source, output); got != want {
			t.Errorf("%s: got %q", output, got)
		}
	}
}

// The time for each item should not grow with their number.
func BenchmarkLikeness(b *testing.B) {
	for _, items := range []int{1000, 10000} {
		var text strings.Builder
		for i := range items {
			fmt.Fprintf(&text, "- {host: h%d.example.com, port: 80}\n", i)
		}
		_, output, _ := strings.Cut(strings.ReplaceAll(text.String(), "80}", "81}"), "\n")
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			for b.Loop() {
				reconciled(b, text.String(), output)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), "ns/item")
		})
	}
}
