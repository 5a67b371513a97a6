package mock

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func paths(prefix string, f *field) (all []string) {
	for name, child := range f.children {
		all = append(all, paths(prefix+"."+name, child)...)
	}
	if f.item != nil {
		all = append(all, paths(prefix+"[]", f.item)...)
	}
	if f.value != nil {
		prefix += fmt.Sprint("=", f.value.AsInterface())
	}
	if len(all) == 0 && strings.Contains(prefix, ".") {
		return []string{prefix}
	}
	slices.Sort(all)
	return all
}

func TestScanFindsWhatIsRead(t *testing.T) {
	for text, want := range map[string]string{
		`{{ $db.status.atProvider.arn | quote }}`:                             "status.atProvider.arn",
		`{{ dig "resource" "status" "atProvider" "id" "none" $db }}`:          "status.atProvider.id",
		`{{ $db | dig "status" "host" "" }}`:                                  "status.host",
		`{{ index $db.status.atProvider "a-b" 0 "c" }}`:                       "status.atProvider.a-b[].c",
		`{{ (index $db.status.nodes 0).ip }}`:                                 "status.nodes[].ip",
		`{{ range $db.status.zones }}{{ . }}{{ end }}`:                        "status.zones[]",
		`{{ with $db.status.atProvider }}{{ .port }}{{ end }}{{ .other }}`:    "status.atProvider.port",
		"{{ $at := $db.status.atProvider }}\n{{ $at.address }}":               "status.atProvider.address",
		`{{ if eq $db.status.phase "Running" }}`:                              "status.phase=Running",
		`{{ if eq $db.status.phase "Failed" }}`:                               "status.phase",
		`{{ .observed.composite.resource.status.url }} {{ $xr.status.url }}`:  "",
		`{{ (index .observed.resources "db").connectionDetails.password }}`:   "details.password",
		`{{ (getComposedConnectionDetails . "db").username }}`:                "details.username",
		`host = ocds["db"]?.Resource?.status?.atProvider?.address.split(":")`: "status.atProvider.address",
		"_ids = ocds.a.Resource.status.ids\nx = [i for i in _ids]":            "status.ids[]",
		"f = lambda k, n { ocds[k].Resource.status[n] }\nx = f(\"a\", \"b\")": "status.b",
		`req.observed.resources["db"].resource["status"]["atProvider"]["id"]`: "status.atProvider.id",
		`db.get("status", {}).get("host")`:                                    "status.host",
		`ok = c.status == "True"` + "\n" + `status.url = "x"`:                 "",
	} {
		r := &Reads{words: map[string]bool{}}
		r.scan(text)
		if got := strings.Join(append(paths("status", &r.any.status), paths("details", &r.any.details)...), " "); got != want {
			t.Errorf("%s\n reads %q, want %q", text, got, want)
		}
	}
}
