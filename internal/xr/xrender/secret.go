package xrender

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// publish adds the connection Secret of a composite resource, and its claim's
// copy. With no XRD, asking for a Secret is taken to mean that the XR is legacy.
func (j *job) publish(c *composite, result *xr.Result, claim *structpb.Struct) {
	var keys []string
	if c.definition != nil {
		if len(result.Outcome.ConnectionDetails) == 0 && !c.definition.Legacy() {
			return
		}
		if !c.definition.Legacy() && !xr.DialectOf(c.composition).Connects {
			j.warnf(c, "it has no connection Secret, since only an XR of scope LegacyCluster does; compose a Secret instead")
			return
		}
		keys = c.definition.Spec.ConnectionSecretKeys
	}
	secret := result.Outcome.ConnectionSecret(compose.WithSecretRef(result.Seen, c.composition), keys)
	if secret == nil {
		if c.parent == nil {
			j.warnf(c, "it has no connection Secret; set the XR's spec.writeConnectionSecretToRef, or the Composition's spec.writeConnectionSecretsToNamespace")
		}
		return
	}
	j.secrets = append(j.secrets, secret)
	if object.Text(claim, "spec", "writeConnectionSecretToRef", "name") != "" {
		if copied := result.Outcome.ConnectionSecret(object.SetText(claim, j.uidOf(claim), "metadata", "uid"), keys); copied != nil {
			j.secrets = append(j.secrets, copied)
		}
	}
}
