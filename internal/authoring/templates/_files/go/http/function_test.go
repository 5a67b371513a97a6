package function

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHandle(t *testing.T) {
	response := httptest.NewRecorder()
	New().Handle(response, httptest.NewRequest(http.MethodPost, "/", strings.NewReader("ping")))

	const want = `{"greeting":"Hello","received":"ping"}`
	if got := strings.TrimSpace(response.Body.String()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
