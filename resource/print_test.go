package resource

import (
	"fmt"
	"strings"
	"testing"
)

// Enough documents for many pages, with each way to start and end one.
func TestWriteDocumentsKeepsOrderAndMarkers(t *testing.T) {
	var source, want strings.Builder
	for i := range 9000 {
		document := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c%d\n", i)
		marker, written := "---\n", document
		switch i % 4 {
		case 1:
			marker = "--- # kept\n"
		case 2:
			written = strings.ReplaceAll(document, "\n", "\r\n")
		case 3:
			written += "...\n"
		}
		source.WriteString(marker + written)
		if i > 0 {
			want.WriteString(marker)
		}
		if want.WriteString(document); i%3 == 0 {
			want.WriteString("  namespace: shop\n")
		}
	}
	stream, err := ReadStream("stdin", strings.NewReader(source.String()))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(stream.Resources); i += 3 {
		stream.Resources[i].Root.Edit("metadata").SetString("namespace", "shop")
	}
	var got strings.Builder
	if err := WriteDocuments(&got, stream.Resources); err != nil || got.String() != want.String() {
		t.Errorf("got %d bytes, want %d: %v\n%.300s", got.Len(), want.Len(), err, got.String())
	}
}
