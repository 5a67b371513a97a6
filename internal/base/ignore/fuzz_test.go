package ignore

import "testing"

// FuzzRules holds that line ends do not matter, and that the last rule decides.
func FuzzRules(f *testing.F) {
	for _, pattern := range []string{"*.json", "/a/**", "a/**/b/", "[a-c]?", "{a,b}", `\!a`, `\{a`} {
		f.Add(pattern, "a/b.json")
	}
	f.Fuzz(func(t *testing.T, patterns, name string) {
		rules, err := Parse(patterns)
		if err != nil || name == "" {
			return
		}
		for after, want := range map[string]bool{"\r\n# note\r\n": rules.Ignores(name, false), "\n**": true, "\n!**": false} {
			if more, err := Parse(patterns + after); err != nil || more.Ignores(name, false) != want {
				t.Errorf("%q: ignoring %q is not %v (%v)", patterns+after, name, want, err)
			}
		}
	})
}
