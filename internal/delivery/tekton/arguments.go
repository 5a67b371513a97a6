package tekton

import (
	"fmt"
	"net/url"
	"strings"
)

// Arguments are a step's named values. Each reaches it as one argument, NAME=VALUE.
type Arguments = url.Values

// The names of the steps' arguments.
const (
	ArgURL          = "url"
	ArgRevision     = "revision"
	ArgDir          = "dir"
	ArgImage        = "image"
	ArgBuilder      = "builder"
	ArgBuilderImage = "builder-image"
	ArgBaseImage    = "base-image"
	ArgPlatform     = "platform"
	ArgCreated      = "created"
	ArgPlainHTTP    = "insecure-registry"
	ArgMirror       = "registry-mirror"
	ArgAuthority    = "registry-ca"
	ArgDeployer     = "deployer"
	ArgTimeout      = "timeout"
	ArgAccount      = "service-account"
)

// escape hides from Tekton and Kubernetes their $(...), and from Pipelines-as-Code its {{...}}.
// Their own escapes would not do, as each undoes or ignores those of the others.
func escape(value string) string {
	return strings.NewReplacer("%", "%25", "$", "%24", "{", "%7B").Replace(value)
}

// ParseArguments reads what a step was given.
func ParseArguments(args []string) (Arguments, error) {
	parsed := Arguments{}
	for _, arg := range args {
		name, escaped, found := strings.Cut(arg, "=")
		value, err := url.PathUnescape(escaped)
		if !found || err != nil {
			return nil, fmt.Errorf("the argument %q is not NAME=VALUE, with %%25 for each %% in the value", arg)
		}
		parsed.Add(name, value)
	}
	return parsed, nil
}
