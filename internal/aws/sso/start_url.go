package sso

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// NormalStartURL returns one spelling for the address of a portal. People copy it from the browser, with whatever
// follows "/start", such as "/#/?tab=accounts".
func NormalStartURL(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" {
		return address
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Host), ":443")
	return parsed.Scheme + "://" + host + strings.TrimRight(parsed.EscapedPath(), "/")
}

// SamePortal reports whether two start URLs are spellings of one address.
func SamePortal(a, b string) bool { return NormalStartURL(a) == NormalStartURL(b) }

// isAWSPortal reports whether an address is on one of the domains that AWS gives to portals.
func isAWSPortal(address *url.URL) bool {
	host := "." + strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	return slices.ContainsFunc([]string{
		".awsapps.com", ".awsapps.cn", ".app.aws", ".app.amazonwebservices.com.cn", ".api.amazonwebservices.eu",
		".portal.amazonaws.com", ".portal.amazonaws.com.cn", ".portal.amazonaws.eu",
		".identitycenter.amazonaws.com", ".identitycenter.amazonaws.com.cn", ".identitycenter.amazonaws.eu",
		".identitycenter.us-gov.amazonaws.com",
	}, func(domain string) bool { return strings.HasSuffix(host, domain) })
}

// regionInHost returns the region in a host such as ID.portal.REGION.app.aws or ID.REGION.portal.amazonaws.com, or "".
func regionInHost(address *url.URL) string {
	labels := strings.Split(strings.ToLower(address.Hostname()), ".")
	var region string
	switch {
	case len(labels) < 5:
	case labels[1] == "portal":
		region = labels[2]
	case labels[2] == "portal":
		region = labels[1]
	}
	if awsname.CheckRegion(region) != nil {
		return ""
	}
	return region
}

// mostRedirects allows for a company's address that leads through a link shortener.
const mostRedirects = 5

// issuer returns the portal's address at AWS. If StartURL is a company's own address, that is where it redirects to.
func (p Portal) issuer(ctx context.Context) (*url.URL, error) {
	const hint = "give the address that AWS gave your access portal, such as https://example.awsapps.com/start"
	address, err := url.Parse(p.StartURL)
	if err != nil || address.Scheme != "https" || address.Hostname() == "" {
		return nil, problem.New("sso_start_url does not start with https://", "copy the address of your AWS access portal into it")
	}
	for redirects := 0; !isAWSPortal(address); redirects++ {
		if redirects == mostRedirects {
			return nil, problem.New(p.StartURL+" redirects too many times", hint)
		}
		cfg, err := p.Config(ctx)
		if err != nil {
			return nil, err
		}
		next, status, err := redirectOf(ctx, awscall.Transport(cfg.HTTPClient), address)
		switch {
		case err != nil:
			return nil, awscall.Explain(err, "finding the AWS access portal behind "+p.StartURL, hint)
		case next == nil:
			return nil, problem.New(fmt.Sprintf("%s is not an AWS access portal, and does not redirect to one (HTTP %d)", NormalStartURL(address.String()), status), hint)
		case next.Scheme != "https": // Anyone on the network could then choose the portal.
			return nil, problem.New(p.StartURL+" redirects to an address that does not start with https://", hint)
		}
		if address = next; isAWSPortal(next) {
			return url.Parse(NormalStartURL(next.String()))
		}
	}
	return address, nil
}

// redirectOf returns the address that a page redirects to, or nil.
func redirectOf(ctx context.Context, transport http.RoundTripper, page *url.URL) (next *url.URL, status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, awscall.Deadline)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, 0, &url.Error{Op: "Get", URL: NormalStartURL(page.String()), Err: cmp.Or(ctx.Err(), err)}
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 == 3 {
		next, _ = answer.Location() // Without one it is no redirect.
	}
	return next, answer.StatusCode, nil
}
