// Package trust checks Sigstore signatures against a user's trust policy.
package trust

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

// Policy says whose signatures count for a source. A nil Policy has no rules.
type Policy struct {
	// Offline forbids refreshing the public Sigstore service's trusted root.
	Offline bool

	file  string
	rules []v1alpha1.TrustRule
}

// Load reads a policy. If there is no such file, the error is [fs.ErrNotExist].
func Load(file string) (*Policy, error) {
	var policy v1alpha1.TrustPolicy
	if err := format.Read(file, v1alpha1.TrustPolicyKind, &policy); err != nil {
		return nil, err
	}
	for i, rule := range policy.Rules {
		if err := validate(rule); err != nil {
			return nil, fmt.Errorf("%s: rules[%d]: %w", file, i, err)
		}
	}
	return &Policy{file: file, rules: policy.Rules}, nil
}

func validate(rule v1alpha1.TrustRule) error {
	switch keyless := rule.Keyless; {
	case normalize(rule.Source) == "":
		return errors.New("source is missing")
	case rule.Source != "*" && strings.ContainsAny(rule.Source, "*@"), strings.Contains(afterHost(rule.Source), ":"):
		return fmt.Errorf("source %q must be a URL or a repository, without a wildcard, tag or digest; it covers all that lies below it", rule.Source)
	case (rule.PublicKey == "") == (keyless == nil):
		return errors.New("give either publicKey or keyless")
	case keyless == nil:
		return nil
	case keyless.Issuer == "" || (keyless.Identity == "") == (keyless.IdentityRegexp == ""):
		return errors.New("keyless needs an issuer, and either identity or identityRegexp")
	default:
		_, err := regexp.Compile(keyless.IdentityRegexp)
		return err
	}
}

// Covers reports whether the policy names a signer for a URL or an image's repository.
// An image that it covers must be signed.
func (p *Policy) Covers(source string) bool { return len(p.rulesFor(source)) > 0 }

func (p *Policy) rulesFor(source string) (rules []v1alpha1.TrustRule) {
	if p == nil {
		return nil
	}
	source, longest := normalize(source), -1
	for _, rule := range p.rules {
		prefix := strings.TrimSuffix(normalize(rule.Source), "*")
		if prefix != "" && !strings.HasPrefix(source+"/", prefix+"/") {
			continue
		}
		if len(prefix) > longest {
			rules, longest = nil, len(prefix)
		}
		if len(prefix) == longest {
			rules = append(rules, rule)
		}
	}
	return rules
}

// normalize gives the spellings of one source a single form, so that none slips past its rule.
func normalize(source string) string {
	if _, rest, ok := strings.Cut(source, "://"); ok {
		source = rest
	}
	host, rest, hasPath := strings.Cut(source, "/")
	if hasPath && host != "localhost" && !strings.ContainsAny(host, ".:") {
		host, rest = "docker.io", source
	}
	switch host = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), ":443"), "."); host {
	case "index.docker.io", "registry-1.docker.io":
		host = "docker.io"
	}
	return strings.TrimRight(host+"/"+rest, "/")
}

func afterHost(source string) string {
	_, rest, _ := strings.Cut(normalize(source), "/")
	return rest
}

// Fingerprint changes whenever the policy does, or a key or trusted root that it names.
func (p *Policy) Fingerprint() string {
	files := []string{filepath.Base(p.file)}
	for _, rule := range p.rules {
		files = append(files, rule.PublicKey)
		if rule.Keyless != nil {
			files = append(files, rule.Keyless.TrustedRoot)
		}
	}
	hash := sha256.New()
	for _, file := range files {
		text, _ := os.ReadFile(p.path(file)) // a key that is written out is part of the policy's own text
		fmt.Fprintf(hash, "%q", text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// path resolves a file that a rule names.
func (p *Policy) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(p.file), name)
}
