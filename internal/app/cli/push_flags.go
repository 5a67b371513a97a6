package cli

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// pushFlags say who pushes an image, and who signs it. No secret is a flag's value,
// which every user of the machine could read.
type pushFlags struct {
	username      string
	passwordStdin bool
	sign          bool
	key           string
}

func (f *pushFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.username, "username", "", "push as this `user`, not with Docker's credentials ($FUNC_USERNAME)")
	flags.BoolVar(&f.passwordStdin, "password-stdin", false, "read that user's password from standard input, not from $FUNC_PASSWORD")
	flags.BoolVar(&f.sign, "sign", false, "sign the pushed image with --key, whose password is $COSIGN_PASSWORD")
	flags.StringVar(&f.key, "key", "", "the private key `file` for --sign, as \"cosign generate-key-pair\" writes it ($COSIGN_KEY)")
}

func (a *app) applyPushFlags(f *pushFlags, p *project.Project, options *lifecycle.BuildOptions) error {
	switch {
	case f.key != "" && !f.sign:
		return errors.New("--key is for --sign, which is not given")
	case f.sign && !options.Push:
		return errors.New("a signature is kept in the registry, so --sign needs --push")
	case !options.Push:
		return nil
	}
	image, err := lifecycle.ImageName(p, *options)
	if err != nil {
		return err
	}
	tag, err := name.NewTag(image)
	if err != nil {
		return err
	}
	login, err := f.login(a.stdin)
	if err != nil {
		return err
	}
	if login != (authn.AuthConfig{}) {
		options.Access.Keychain = oneLogin{tag.RegistryStr(), login}
	}
	if f.sign {
		options.Signer, err = a.signingKey(cmp.Or(f.key, os.Getenv("COSIGN_KEY")), p)
	}
	return err
}

func (f *pushFlags) login(stdin io.Reader) (authn.AuthConfig, error) {
	login := authn.AuthConfig{Username: cmp.Or(f.username, os.Getenv("FUNC_USERNAME")), Password: os.Getenv("FUNC_PASSWORD")}
	if f.passwordStdin {
		text, err := io.ReadAll(io.LimitReader(stdin, 1<<20))
		if err != nil {
			return login, fmt.Errorf("--password-stdin: %w", err)
		}
		login.Password = strings.TrimRight(string(text), "\r\n")
	}
	if login.Username == "" && login.Password == "" && !f.passwordStdin {
		return authn.AuthConfig{RegistryToken: os.Getenv("FUNC_TOKEN")}, nil
	}
	if login.Username == "" || login.Password == "" {
		return login, errors.New("a login needs both --username and a password, from --password-stdin or $FUNC_PASSWORD")
	}
	return login, nil
}

// oneLogin is for one registry. That of a base image never sees it.
type oneLogin struct {
	host  string
	login authn.AuthConfig
}

func (k oneLogin) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if target.RegistryStr() == k.host {
		return authn.FromConfig(k.login), nil
	}
	return registry.UserKeychain().Resolve(target)
}

func (a *app) signingKey(file string, p *project.Project) (crypto.Signer, error) {
	if file == "" {
		return nil, errors.New("--sign needs --key FILE; \"cosign generate-key-pair\" makes one")
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	if err := checkNotInSource(file, p); err != nil {
		return nil, err
	}
	key, err := cryptoutils.UnmarshalPEMToPrivateKey(text, func(bool) ([]byte, error) { return a.keyPassword(file) })
	signer, ok := key.(crypto.Signer)
	if err != nil || !ok {
		return nil, fmt.Errorf("--key %s is no private key that $COSIGN_PASSWORD opens: %w", file, cmp.Or(err, errors.ErrUnsupported))
	}
	return signer, nil
}

func checkNotInSource(key string, p *project.Project) error {
	keyInfo, err := os.Stat(key)
	if err != nil {
		return err
	}
	files, err := p.Files()
	for _, file := range files {
		if info, err := os.Stat(filepath.Join(p.Dir, file)); err == nil && os.SameFile(info, keyInfo) {
			return fmt.Errorf("the private key %s is part of the project, and could end up in the image: move it out, or list it in .funcignore", file)
		}
	}
	return err
}

func (a *app) keyPassword(file string) ([]byte, error) {
	password, isSet := os.LookupEnv("COSIGN_PASSWORD")
	terminal, ok := a.stdin.(*os.File)
	if isSet || !ok || !console.IsTerminal(terminal) {
		return []byte(password), nil
	}
	a.console.Printf("password for %s:", file)
	return term.ReadPassword(int(terminal.Fd()))
}
