package librarytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// noServices is a signing config that keeps cosign away from the public Sigstore.
const noServices = `{"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json"}`

// Cosign signs with the real cosign, as one signer.
type Cosign struct {
	// Rule is the signer's part of a trust policy's rule, as YAML in flow style.
	Rule string

	t     testing.TB
	dir   string
	flags []string
}

func newCosign(t testing.TB) *Cosign {
	t.Helper()
	if _, err := exec.LookPath("cosign"); err != nil && os.Getenv("CI") == "" {
		t.Skip("cosign is not on PATH")
	}
	return &Cosign{t: t, dir: t.TempDir()}
}

// NewKeySigner returns a signer with a new key pair.
func NewKeySigner(t testing.TB) *Cosign {
	t.Helper()
	c := newCosign(t)
	c.run("generate-key-pair")
	c.Rule = "publicKey: '" + filepath.Join(c.dir, "cosign.pub") + "'"
	c.flags = []string{"--key=cosign.key", "--signing-config=" + c.write("config.json", []byte(noServices)),
		"--trusted-root=" + c.write("root.json", []byte(`{"mediaType": "`+rootType+`"}`))}
	return c
}

// Sign runs one of cosign's signing commands.
func (c *Cosign) Sign(command string, args ...string) {
	c.t.Helper()
	c.run(slices.Concat([]string{command, "--yes"}, c.flags, args)...)
}

// SignUnderTag signs an image with a key, in the way of cosign 2.
func (c *Cosign) SignUnderTag(args ...string) {
	c.t.Helper()
	c.run(append([]string{"sign", "--yes", "--key=cosign.key", "--new-bundle-format=false", "--use-signing-config=false", "--tlog-upload=false"}, args...)...)
}

func (c *Cosign) run(args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "cosign", args...)
	// Anything but loopback would go to a proxy that is not there.
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir, "COSIGN_PASSWORD=", "HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("cosign %q: %v\n%s", args, err, output)
	}
}

func (c *Cosign) write(name string, text []byte) string {
	c.t.Helper()
	name = filepath.Join(c.dir, name)
	must(c.t, os.WriteFile(name, text, 0o600))
	return name
}
