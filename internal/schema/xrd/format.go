package xrd

import (
	"encoding/base64"
	"net"
	"net/mail"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
)

// hasFormat checks the common formats of a string, and admits anything for the others.
func hasFormat(text, format string) bool {
	var err error
	switch format {
	case "date-time", "datetime":
		_, err = time.Parse(time.RFC3339, strings.ToUpper(text))
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	case "byte":
		_, err = base64.StdEncoding.DecodeString(text)
	case "uuid":
		err = uuid.Validate(text)
	case "uri":
		_, err = url.ParseRequestURI(text)
	case "email":
		_, err = mail.ParseAddress(text)
	case "cidr":
		_, err = netip.ParsePrefix(text)
	case "mac":
		_, err = net.ParseMAC(text)
	case "ipv4", "ipv6":
		ip, _ := netip.ParseAddr(text)
		return ip.IsValid() && ip.Is4() == (format == "ipv4")
	}
	return err == nil
}
