package trust

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, rules string) (*Policy, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "trust.yaml")
	if err := os.WriteFile(file, []byte("apiVersion: fnpipe.dev/v1alpha1\nkind: TrustPolicy\nrules:\n"+rules), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(file)
}

func TestTheLongestSourceApplies(t *testing.T) {
	policy, err := load(t, `
- {source: "*", publicKey: any}
- {source: "https://Example.com/team/", publicKey: old}
- {source: example.com/team, publicKey: new}
- {source: example.com/team/secret, publicKey: secret}
- {source: docker.io/team, publicKey: hub}`)
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"https://example.com/team/fn.tar.gz": "old new",
		"EXAMPLE.com:443/team/fn":            "old new",
		"example.com/team/secret":            "secret",
		"example.com/team-other/fn":          "any",
		"example.com.evil.test/team/fn":      "any",
		"index.docker.io/team/fn":            "hub",
		"team/fn":                            "hub",
	} {
		var keys []string
		for _, rule := range policy.rulesFor(source) {
			keys = append(keys, rule.PublicKey)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s is for %q, want %q", source, got, want)
		}
	}
	if (*Policy)(nil).Covers("example.com/fn") {
		t.Error("no policy covers a source")
	}
}

func TestFaultyRules(t *testing.T) {
	for rule, want := range map[string]string{
		"{publicKey: k}":                                            "source is missing",
		"{source: x.io/*, publicKey: k}":                            "without a wildcard",
		"{source: 'x.io/fn:v1', publicKey: k}":                      "without a wildcard",
		"{source: x.io}":                                            "either publicKey or keyless",
		"{source: x.io, keyless: {issuer: i}}":                      "either identity or identityRegexp",
		"{source: x.io, keyless: {issuer: i, identityRegexp: '('}}": "missing closing",
		"{source: x.io, key: k}":                                    `unknown field "key"`,
	} {
		if _, err := load(t, "- "+rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", rule, err, want)
		}
	}
}
