//go:build e2e

package runner

import (
	"io"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestAPortThatCannotBeForwardedGivesTheKubeletsReason(t *testing.T) {
	const closedPort = 9
	conn := e2e.Must(dialPod(t, replicas(t, shared)[0], closedPort)(t.Context()))(t)
	defer conn.Close()
	_, err := io.ReadAll(conn)
	e2e.WantText(t, err, "cannot forward a port to the pod", "connection refused")
}
