package limits

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// ByAddress returns a [Middleware.Key] that identifies a caller by IP address. IPv6 addresses are grouped by their
// first 64 bits, because one subscriber usually has that whole network.
//
// trustedProxies are the networks of your own load balancers. X-Forwarded-For is read from its end, and an entry is
// believed only if a trusted proxy added it, so a caller cannot forge it. A peer with no IP address counts as a
// trusted proxy, as in Lambda behind a load balancer or on a Unix socket. With no trustedProxies, the header is ignored.
func ByAddress(trustedProxies ...netip.Prefix) func(*http.Request) string {
	isTrusted := func(address netip.Addr) bool {
		if !address.IsValid() {
			return len(trustedProxies) > 0
		}
		return slices.ContainsFunc(trustedProxies, func(network netip.Prefix) bool { return network.Contains(address) })
	}
	return func(r *http.Request) string {
		caller := parseHop(r.RemoteAddr)
		forwardedFor := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		for _, hop := range slices.Backward(strings.Split(forwardedFor, ",")) {
			earlier := parseHop(hop)
			if !isTrusted(caller) || !earlier.IsValid() {
				break
			}
			caller = earlier
		}
		switch {
		case caller.Is4():
			return caller.String()
		case caller.Is6():
			return netip.PrefixFrom(caller, 64).Masked().String()
		}
		return ""
	}
}

// parseHop reads an address with or without a port. It returns the zero Addr for anything else.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
