package awscreds

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// The addresses of the agents that give credentials to ECS tasks and, for Pod Identity, to pods.
const (
	ecsAgent             = "169.254.170.2"
	podIdentityAgent     = "169.254.170.23"
	podIdentityAgentIPv6 = "fd00:ec2::23"
)

func findContainer(s *settings, _ place) (*source, error) {
	_, hasPath := s.signer.Lookup(identity.ContainerPath)
	if _, hasURL := s.signer.Lookup(identity.ContainerURL); !hasPath && !hasURL {
		return nil, nil
	}
	return s.container()
}

// container returns the source that asks the agent of an ECS task, or of a pod with EKS Pod Identity.
func (s *settings) container() (*source, error) {
	address := s.signer.Get(identity.ContainerURL)
	if path := s.signer.Get(identity.ContainerPath); path != "" {
		address = "http://" + ecsAgent + path
	}
	if !maySendAuthorization(address) {
		return nil, problem.New(string(identity.ContainerURL)+" is not set to an address that may give out credentials",
			"it must use https, or http to loopback or to the ECS or EKS Pod Identity agent")
	}
	origin := Origin{Kind: Container, principal: digest(address, s.signer.Get(identity.ContainerToken), s.signer.Get(identity.ContainerTokenFile))}
	return &source{Origin: origin, fetch: func(ctx context.Context) (aws.Credentials, error) {
		creds, err := s.askAgent(ctx, address)
		return creds, awscall.Explain(err, "asking "+origin.String(), "check the pod's Pod Identity association, or the task's role")
	}}, nil
}

func (s *settings) askAgent(ctx context.Context, address string) (aws.Credentials, error) {
	authorization := s.signer.Get(identity.ContainerToken)
	if path := s.signer.Get(identity.ContainerTokenFile); path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return aws.Credentials{}, problem.WithHint(fmt.Errorf("reading the container's authorization token: %w", err),
				"check AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
		}
		authorization = strings.TrimSpace(string(content))
	}
	// The agent is on this host's side of any proxy, which must not see the token or the keys.
	cfg, err := s.newClientConfig(route{caBundle: s.awsCABundle()})
	if err != nil {
		return aws.Credentials{}, err
	}
	return endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.AuthorizationToken, o.HTTPClient, o.Retryer, o.APIOptions = authorization, cfg.HTTPClient, cfg.Retryer(), cfg.APIOptions
	}).Retrieve(ctx)
}

// maySendAuthorization is the SDKs' rule that keeps a container's token off the network in clear text.
func maySendAuthorization(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	switch host := u.Hostname(); host {
	case "localhost", ecsAgent, podIdentityAgent, podIdentityAgentIPv6:
		return true
	default:
		ip, err := netip.ParseAddr(host)
		return u.Scheme == "https" || err == nil && ip.IsLoopback()
	}
}
