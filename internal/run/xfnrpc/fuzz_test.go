package xfnrpc

import (
	"net"
	"strings"
	"testing"
)

// FuzzParseTarget holds that only a loopback address passes for one. It connects to nothing.
func FuzzParseTarget(f *testing.F) {
	for _, target := range []string{"localhost:1", "dns:///127.0.0.1:9443", "[::1%lo]:1", "unix:///a", "localhost.example.com:1", ":1"} {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, target string) {
		address, err := ParseTarget(target)
		if err != nil || address.Network == "unix" || !address.IsLoopback() {
			return
		}
		host, _, _ := net.SplitHostPort(address.Address)
		if ip, _, _ := strings.Cut(host, "%"); strings.ToLower(host) != "localhost" && !net.ParseIP(ip).IsLoopback() {
			t.Errorf("%q passes for loopback", target)
		}
	})
}
