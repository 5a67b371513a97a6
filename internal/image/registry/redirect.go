package registry

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// go-containerregistry refuses to be sent to a private address, for a blob, an upload or a token, and
// has no setting for that. So an address in [Client.Redirects] is shown to it under a name that
// stands for that address alone, and is put back when it is called. Logins are still withheld from it.

func aliasOf(index int) string { return fmt.Sprintf("redirect-%d.fnpipe.invalid", index) }

// hostOnly leaves out a port and brackets.
func hostOnly(address string) string {
	if net.ParseIP(address) != nil {
		return address
	}
	return (&url.URL{Host: address}).Hostname()
}

func withHost(u *url.URL, host string) *url.URL {
	changed := *u
	changed.Host = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":")
	return &changed
}

// alias returns a URL as it is to be shown.
func (c *Client) alias(text string, from *url.URL) string {
	to, err := url.Parse(text)
	if err != nil || to.Host == from.Host {
		return text
	}
	if i := slices.IndexFunc(c.Redirects, func(allowed string) bool {
		return allowed == to.Host || strings.Trim(allowed, "[]") == to.Hostname()
	}); i >= 0 && to.Host != "" {
		return withHost(to, aliasOf(i)).String()
	}
	return text
}

// aliasRedirects changes the headers that send a client elsewhere.
func (c *Client) aliasRedirects(header http.Header, from *url.URL) {
	if len(c.Redirects) == 0 {
		return
	}
	if location := header.Get("Location"); location != "" {
		header.Set("Location", c.alias(location, from))
	}
	challenges := header.Values("WWW-Authenticate")
	for i, challenge := range challenges {
		_, rest, _ := strings.Cut(challenge, `realm="`)
		if realm, _, ok := strings.Cut(rest, `"`); ok {
			challenges[i] = strings.Replace(challenge, realm, c.alias(realm, from), 1)
		}
	}
}

// unalias returns the request to send. A registry that names an alias itself gets no more than it was allowed.
func (c *Client) unalias(req *http.Request) *http.Request {
	for i, allowed := range c.Redirects {
		if to := withHost(req.URL, hostOnly(allowed)); req.URL.Hostname() == aliasOf(i) && (allowed == to.Host || strings.Trim(allowed, "[]") == to.Hostname()) {
			req = req.Clone(req.Context())
			req.URL, req.Host = to, ""
		}
	}
	return req
}

// refusedAddress finds the private address in go-containerregistry's refusal, which is only a text.
func refusedAddress(text string) (address string, ok bool) {
	for _, lead := range []string{`private/link-local host "`, `realm host "`} {
		if _, rest, found := strings.Cut(text, lead); found {
			address, _, ok = strings.Cut(rest, `"`)
			break
		}
	}
	return address, ok
}
