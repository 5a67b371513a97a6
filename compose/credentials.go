package compose

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// MissingSecretError is the failure to find the Secret of a step's credentials.
type MissingSecretError struct {
	Credentials string
	Secret      crossplane.SecretReference
}

func (e *MissingSecretError) Error() string {
	return fmt.Sprintf("the credentials %q need the Secret %s/%s, which was not found", e.Credentials, e.Secret.Namespace, e.Secret.Name)
}

func (r *run) credentials(ctx context.Context, specs []crossplane.Credential) (map[string]*fnv1.Credentials, error) {
	credentials := make(map[string]*fnv1.Credentials, len(specs))
	for _, spec := range specs {
		if spec.Source != "Secret" || spec.SecretRef == nil {
			continue
		}
		missing := &MissingSecretError{Credentials: spec.Name, Secret: *spec.SecretRef}
		if r.Secrets == nil {
			return nil, missing
		}
		data, found, err := r.Secrets.ReadSecret(ctx, spec.SecretRef.Namespace, spec.SecretRef.Name)
		if err != nil {
			return nil, fmt.Errorf("cannot read the credentials %q: %w", spec.Name, err)
		} else if !found {
			return nil, missing
		}
		for _, value := range data {
			r.secrets = append(r.secrets, value)
		}
		credentials[spec.Name] = &fnv1.Credentials{Source: &fnv1.Credentials_CredentialData{CredentialData: &fnv1.CredentialData{Data: data}}}
	}
	return credentials, nil
}

// secrets are values that no message may show.
type secrets [][]byte

// minSecretPart keeps a lone brace of a long secret from being one itself.
const minSecretPart = 8

// redact hides each secret as text, escaped and in base64, and also in the parts
// that a log leaves whole when it indents or escapes it in some other way.
func (s secrets) redact(message string) string {
	var forms []string
	for _, secret := range s {
		text := strings.TrimSpace(string(secret))
		if text == "" {
			continue
		}
		quoted := strconv.Quote(text)
		forms = append(forms, text, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString(secret))
		unescaped := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\r\n\"'\\", c) })
		for _, part := range append(strings.Split(text, "\n"), unescaped...) {
			if part = strings.TrimSpace(part); len(part) >= minSecretPart {
				forms = append(forms, part)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	// A message from a builtin is redacted already, and must not be garbled.
	pairs := []string{redacted, redacted}
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

const redacted = "[redacted]"

// redactError drops the chain of an error that shows a secret, since its causes would too.
func (s secrets) redactError(err error) error {
	if err == nil {
		return nil
	}
	if clean := s.redact(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}
