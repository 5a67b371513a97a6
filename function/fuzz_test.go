package function

import (
	"strings"
	"testing"
)

// FuzzByImage holds that an accepted image is safe as an argument, and reads back as itself.
func FuzzByImage(f *testing.F) {
	for _, image := range []string{"set-labels", "gcr.io/kpt-fn/set-labels:v0.1", "[::1]:5000/a/b", "a/b:1@sha256:" + strings.Repeat("0", 64), "-a/b", "a:1/b:c"} {
		f.Add(image)
	}
	f.Fuzz(func(t *testing.T, image string) {
		ref, err := ByImage(image, "", KRMCatalog)
		if err != nil {
			return
		}
		text := ref.String()
		if text[0] == '-' || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) || strings.Contains(text, "/../") {
			t.Errorf("%q is accepted as %q", image, text)
		}
		if ref.Digest != "" {
			ref.Tag = "" // which the digest overrules
		}
		if again, err := ByImage(text, "", "example.com/other"); err != nil || again != ref {
			t.Errorf("%q reads as %+v, and then as %+v, %v", image, ref, again, err)
		}
	})
}

// FuzzTag holds that a tag is of one kind, and admits only what that kind can.
func FuzzTag(f *testing.F) {
	for _, tag := range []string{"v0.4.1", "v0.4", "0", "~0.4", ">=1, <2", "latest", "v1.2-rc", "v0.4.1+b"} {
		f.Add(tag, "v0.4.1")
	}
	f.Fuzz(func(t *testing.T, text, release string) {
		tag := Tag(text)
		if text == "" || tag.validate() != nil {
			return
		}
		kinds := 0
		for _, is := range []bool{tag.Version() != nil, tag.isFloating(), tag.IsConstraint(), tag.IsLiteral()} {
			if is {
				kinds++
			}
		}
		if kinds != 1 || !tag.Admits(text) {
			t.Errorf("%q is of %d kinds, or does not admit itself", text, kinds)
		}
		if release != text && tag.Admits(release) && Tag(release).Version() == nil {
			t.Errorf("%q admits %q, which is no version", text, release)
		}
	})
}

// FuzzParseLimits holds that a limit is positive, and that an error can quote it.
func FuzzParseLimits(f *testing.F) {
	for _, text := range []string{"512Mi", "1.5Gi", "500m", "1e9", "NaN", "-1", "9999Pi", "30s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			return
		}
		if limits, err := ParseLimits("", text, ""); err == nil && limits.MilliCPU <= 0 {
			t.Errorf("cpu %q is %d", text, limits.MilliCPU)
		}
		limits, err := ParseLimits(text, "", "")
		if err != nil || limits.Memory > 1<<62 {
			return
		}
		again, err := ParseLimits(FormatMemory(limits.Memory), "", "")
		if off := max(again.Memory-limits.Memory, limits.Memory-again.Memory); err != nil || off > max(1<<19, limits.Memory/100) {
			t.Errorf("memory %q is %d, and reads back as %d, %v", text, limits.Memory, again.Memory, err)
		}
	})
}

// FuzzUnmarshal holds that a function's output, once it is accepted, can be passed to the next.
func FuzzUnmarshal(f *testing.F) {
	const list = "kind: ResourceList\nitems:\n- "
	f.Add(list + "{apiVersion: v1, kind: A, metadata: {name: a, annotations: {config.kubernetes.io/path: a.yaml}}}\nresults: [{message: m}]")
	f.Add(list + "&a {kind: A, metadata: {name: a}}\n- *a\n- {<<: *a}")
	f.Add(`{"kind": "ResourceList", "items": [{"kind": "A", "metadata": null}]}`)
	f.Fuzz(func(t *testing.T, output string) {
		var first, second ResourceList
		if first.Unmarshal([]byte(output), nil, 0) != nil {
			return
		}
		if err := second.Unmarshal(first.Marshal(), nil, 0); err != nil || len(second.Items) != len(first.Items) {
			t.Errorf("%d items come back as %d, %v:\n%s", len(first.Items), len(second.Items), err, first.Marshal())
		}
	})
}
