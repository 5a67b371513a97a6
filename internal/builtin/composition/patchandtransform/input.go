package patchandtransform

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

type input struct {
	xfn.Header
	TTL       string `json:"ttl" since:"v0.11.0"`
	PatchSets []struct {
		Name    string       `json:"name"`
		Patches []plainPatch `json:"patches"`
	} `json:"patchSets"`
	Environment struct {
		Patches []plainPatch `json:"patches"`
	} `json:"environment" since:"v0.2.0"`
	Resources []resourceInput `json:"resources"`
	SecretRef struct {
		secretRef
		Patches []plainPatch `json:"patches"`
	} `json:"writeConnectionSecretToRef" since:"v0.10.0"`
}

type secretRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type resourceInput struct {
	Name    string          `json:"name"`
	Base    *structpb.Value `json:"base"`
	Patches []struct {
		plainPatch
		PatchSetName string `json:"patchSetName"`
	} `json:"patches"`
	ConnectionDetails []detailInput `json:"connectionDetails"`
	ReadinessChecks   []checkInput  `json:"readinessChecks"`
}

// plainPatch is a patch that does not refer to a patch set.
type plainPatch struct {
	Type          string           `json:"type"`
	FromFieldPath *string          `json:"fromFieldPath"`
	Combine       *combineInput    `json:"combine"`
	ToFieldPath   *string          `json:"toFieldPath"`
	Transforms    []transformInput `json:"transforms"`
	Policy        struct {
		FromFieldPath *string `json:"fromFieldPath"`
		ToFieldPath   *string `json:"toFieldPath" since:"v0.4.0"`
	} `json:"policy"`
}

type combineInput struct {
	Variables []struct {
		FromFieldPath string `json:"fromFieldPath"`
	} `json:"variables"`
	Strategy string `json:"strategy"`
	String   *struct {
		Format string `json:"fmt"`
	} `json:"string"`
}

type transformInput struct {
	Type    string           `json:"type"`
	Math    *mathInput       `json:"math"`
	Map     *structpb.Struct `json:"map"`
	Match   *matchInput      `json:"match"`
	String  *stringInput     `json:"string"`
	Convert *convertInput    `json:"convert"`
}

type mathInput struct {
	Type     string `json:"type"`
	Multiply *int64 `json:"multiply"`
	ClampMin *int64 `json:"clampMin"`
	ClampMax *int64 `json:"clampMax"`
}

type matchInput struct {
	Patterns      []patternInput  `json:"patterns"`
	FallbackValue *structpb.Value `json:"fallbackValue"`
	FallbackTo    string          `json:"fallbackTo"`
}

type patternInput struct {
	Type    string          `json:"type"`
	Literal *string         `json:"literal"`
	Regexp  *string         `json:"regexp"`
	Result  *structpb.Value `json:"result"`
}

type stringInput struct {
	Type    string  `json:"type"`
	Format  *string `json:"fmt"`
	Convert *string `json:"convert"`
	Trim    *string `json:"trim"`
	Regexp  *struct {
		Match string `json:"match"`
		Group int64  `json:"group"`
	} `json:"regexp"`
	Join *struct {
		Separator string `json:"separator"`
	} `json:"join" since:"v0.7.0"`
	Replace *struct {
		Search  string `json:"search"`
		Replace string `json:"replace"`
	} `json:"replace" since:"v0.7.0"`
}

type convertInput struct {
	ToType string  `json:"toType"`
	Format *string `json:"format"`
}

type detailInput struct {
	Name                    string  `json:"name"`
	Type                    string  `json:"type"`
	FromConnectionSecretKey *string `json:"fromConnectionSecretKey"`
	FromFieldPath           *string `json:"fromFieldPath"`
	Value                   *string `json:"value"`
}

type checkInput struct {
	Type           string  `json:"type"`
	FieldPath      *string `json:"fieldPath"`
	MatchString    *string `json:"matchString"`
	MatchInteger   *int64  `json:"matchInteger"`
	MatchCondition *struct {
		Type   string `json:"type"`
		Status string `json:"status"`
	} `json:"matchCondition"`
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
