package xfnrpc

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

// Address is where a function listens.
type Address struct {
	// Network is "tcp" or "unix".
	Network, Address string
}

// ParseTarget reads a gRPC target: HOST:PORT, perhaps after dns:/// or
// passthrough:///, or unix:PATH.
func ParseTarget(target string) (Address, error) {
	if path, ok := strings.CutPrefix(target, "unix:"); ok && path != "" {
		return Address{"unix", strings.TrimPrefix(path, "//")}, nil
	}
	address := strings.TrimPrefix(strings.TrimPrefix(target, "dns:///"), "passthrough:///")
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || strings.Contains(host, "/") {
		return Address{}, fmt.Errorf("%q is not an address: write HOST:PORT or unix:PATH", target)
	}
	return Address{"tcp", address}, nil
}

// IsLoopback reports whether the address can be reached only from this machine.
func (a Address) IsLoopback() bool {
	host, _, _ := net.SplitHostPort(a.Address)
	ip, _ := netip.ParseAddr(host)
	return a.Network == "unix" || strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

// Dial is a [Dialer]. It holds a loopback address to that, whatever a resolver
// says of "localhost".
func (a Address) Dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		if a.IsLoopback() && !(Address{a.Network, resolved}).IsLoopback() {
			return fmt.Errorf("%s is not a loopback address", resolved)
		}
		return nil
	}}
	return dialer.DialContext(ctx, a.Network, a.Address)
}
