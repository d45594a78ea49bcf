package webhooks

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"
)

// MaxURLLength is the most characters that an endpoint's URL may have.
const MaxURLLength = 2000

// Reach says where deliveries may go. The zero value is https to public addresses.
type Reach struct {
	// Loopback also allows http, and this machine.
	Loopback bool
}

var (
	errNotPublic = errors.New("must name a public host")
	// A name whose last label is a number is an address in disguise, such as 2130706433 or 0x7f.1.
	publicName  = regexp.MustCompile(`^([a-z0-9_-]+\.)+[a-z][a-z0-9-]*$`)
	privateName = regexp.MustCompile(`\.(localhost|localdomain|local|internal|arpa)$`)
)

// CheckURL returns an error for a URL that could never be delivered to. It does not resolve the host's name, because
// the answer can change later. Instead, [Reach.Transport] checks the address each time that it connects.
func (r Reach) CheckURL(text string) error {
	if utf8.RuneCountInString(text) > MaxURLLength {
		return fmt.Errorf("must have at most %d characters", MaxURLLength)
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || strings.Contains(text, " "):
		return errors.New("must be a URL such as https://example.com/hooks")
	case u.Scheme != "https" && (u.Scheme != "http" || !r.Loopback):
		return errors.New("must begin with https://")
	case u.User != nil:
		return errors.New("must not have a user or a password")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("must have a port from 1 to 65535, or none")
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return r.CheckAddress(address)
	}
	name, _ := idna.Lookup.ToASCII(strings.TrimSuffix(u.Hostname(), "."))
	if r.Loopback && (name == "localhost" || strings.HasSuffix(name, ".localhost")) {
		return nil
	}
	if !publicName.MatchString(name) || privateName.MatchString(name) {
		return errNotPublic
	}
	return nil
}

// CheckAddress refuses an address that is not public.
func (r Reach) CheckAddress(address netip.Addr) error {
	address = address.Unmap()
	if (r.Loopback && address.IsLoopback()) || ssrf.New().SafeAddr(address) == nil {
		return nil
	}
	return errNotPublic
}

// Transport returns an HTTP transport that uses no proxy, and checks each address after the name has been resolved.
func (r Reach) Transport() *http.Transport {
	dialer := net.Dialer{Control: r.Control}
	return &http.Transport{
		DialContext: dialer.DialContext, DisableCompression: true, MaxResponseHeaderBytes: 32 << 10,
		MaxIdleConnsPerHost: MaxEndpoints, IdleConnTimeout: time.Second,
	}
}

// Control refuses a connection to an address that is not public. It is meant for [net.Dialer.Control].
func (r Reach) Control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return r.CheckAddress(target.Addr())
}
