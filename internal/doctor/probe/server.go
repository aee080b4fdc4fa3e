package probe

import (
	"errors"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// Greeting makes a request with no token, which shows whether the server can be reached and trusted.
func (p *Probe) Greeting() (apiserver.Greeting, error) {
	return p.seen.greeting.get(func() (apiserver.Greeting, error) {
		ctx, cancel := p.requestContext()
		defer cancel()
		return p.Server.Greet(ctx, apiserver.Credential{Certificate: p.Static.Certificate})
	})
}

// Route names the server, and the proxy if there is one.
func (p *Probe) Route() string {
	if proxy := p.Server.Proxy; proxy != nil {
		return fmt.Sprintf("%s through the proxy %s://%s (%s)", p.Server.URL.Host, proxy.Scheme, proxy.Host, p.ProxySetting())
	}
	return p.Server.URL.Host
}

// ProxySetting names the setting that chose the proxy.
func (p *Probe) ProxySetting() string {
	if p.Cluster.Value.ProxyURL != "" {
		return "proxy-url"
	}
	return "HTTPS_PROXY"
}

// KubernetesUser signs in to the API server.
func (p *Probe) KubernetesUser() (apiserver.User, error) {
	return p.seen.kubernetesUser.get(func() (apiserver.User, error) {
		credential, err := p.Credential()
		if err == nil {
			_, err = p.Greeting() // A server that is silent has then been waited for once, not twice.
		}
		if err != nil {
			return apiserver.User{}, err
		}
		ctx, cancel := p.requestContext()
		defer cancel()
		return p.Server.WhoAmI(ctx, credential)
	})
}

// Accepted reports whether the API server lets the user in.
func (p *Probe) Accepted() bool {
	_, err := p.KubernetesUser()
	return err == nil
}

// ServerRelease asks the server, which may tell only a signed-in user, and failing that EKS.
func (p *Probe) ServerRelease() (apiserver.Release, error) {
	return p.seen.serverRelease.get(func() (apiserver.Release, error) {
		greeting, _ := p.Greeting()
		if greeting.Version == "" && p.Accepted() {
			ctx, cancel := p.requestContext()
			defer cancel()
			credential, _ := p.Credential()
			greeting, _ = p.Server.Greet(ctx, credential) // A failure leaves the version empty.
		}
		if greeting.Version != "" {
			return apiserver.ParseRelease(greeting.Version)
		}
		if listed, err := p.Listing(); err == nil && !listed.Elsewhere {
			return apiserver.ParseRelease(listed.Version)
		}
		return apiserver.Release{}, errors.New("neither the server nor EKS would tell it")
	})
}

// Impersonate signs in as the user entry's `as` says.
func (p *Probe) Impersonate() error {
	ctx, cancel := p.requestContext()
	defer cancel()
	credential, _ := p.Credential()
	_, err := p.Server.Impersonate(ctx, credential, p.User.Value)
	return err
}
