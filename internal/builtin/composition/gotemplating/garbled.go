package gotemplating

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

const (
	noValue = "<no value>"
	// maxGarbledWarnings keeps a loop over a faulty line from flooding the results.
	maxGarbledWarnings = 20
)

// warnOfGarbledValues names the fields that hold what Go prints for a missing key
// or a misfit format. A cluster would apply them as they are.
func warnOfGarbledValues(call *xfn.Call, output string, documents []document) {
	if !strings.Contains(output, noValue) && !strings.Contains(output, "%!") {
		return
	}
	found := 0
	for _, d := range documents {
		visitText("", structpb.NewStructValue(d.fields), func(path, text string) {
			problem := garbling(text)
			if problem == "" {
				return
			}
			if found++; found <= maxGarbledWarnings {
				call.Warnf("%s: %s contains %s", d, strings.TrimPrefix(path, "."), problem)
			}
		})
	}
	if found > maxGarbledWarnings {
		call.Warnf("%d more fields contain %s or a format error", found-maxGarbledWarnings, noValue)
	}
}

func garbling(text string) string {
	if strings.Contains(text, noValue) {
		return noValue + ", because the template reads a key that is missing or null"
	}
	if fault, ok := xfn.FormatFault(text); ok {
		return fault + ", because a printf format does not fit its values"
	}
	return ""
}

// visitText visits every key and string, in a fixed order.
func visitText(path string, value *structpb.Value, visit func(path, text string)) {
	visit(path, value.GetStringValue())
	for i, item := range value.GetListValue().GetValues() {
		visitText(fmt.Sprintf("%s[%d]", path, i), item, visit)
	}
	fields := value.GetStructValue().GetFields()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		visit(path+"."+key, key)
		visitText(path+"."+key, fields[key], visit)
	}
}
