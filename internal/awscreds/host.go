package awscreds

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// The addresses of the agents that give credentials to ECS tasks and, for Pod Identity, to pods.
const (
	ecsAgent             = "169.254.170.2"
	podIdentityAgent     = "169.254.170.23"
	podIdentityAgentIPv6 = "fd00:ec2::23"
)

// metadataTimeout is short because, off EC2, it is how long "no credentials" takes to say.
const metadataTimeout = 3 * time.Second

func (s *settings) inContainer() bool {
	return s.env.ContainerCredentialsRelativePath != "" || s.env.ContainerCredentialsEndpoint != ""
}

// container returns the source that asks the agent of an ECS task, or of a pod with EKS Pod Identity.
func (s *settings) container() (source, error) {
	address := s.env.ContainerCredentialsEndpoint
	if path := s.env.ContainerCredentialsRelativePath; path != "" {
		address = "http://" + ecsAgent + path
	}
	if !maySendAuthorization(address) {
		return source{}, problem.New("AWS_CONTAINER_CREDENTIALS_FULL_URI is not set to an address that may give out credentials",
			"it must use https, or http to loopback or to the ECS or EKS Pod Identity agent")
	}
	const name = "the container's credentials endpoint"
	return source{name, func(ctx context.Context) (aws.Credentials, error) {
		authorization := s.env.ContainerAuthorizationToken
		if path := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); path != "" {
			content, err := os.ReadFile(path)
			if err != nil {
				return aws.Credentials{}, problem.WithHint(fmt.Errorf("reading the container's authorization token: %w", err),
					"check AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
			}
			authorization = strings.TrimSpace(string(content))
		}
		creds, err := call(ctx, s, func(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
			return endpointcreds.New(address, func(o *endpointcreds.Options) {
				o.AuthorizationToken, o.HTTPClient, o.Retryer = authorization, cfg.HTTPClient, cfg.Retryer()
			}).Retrieve(ctx)
		})
		if err != nil {
			return creds, explain(err, "asking "+name, "check the pod's Pod Identity association, or the task's role")
		}
		return creds, nil
	}}, nil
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

// instance returns the source that asks the EC2 metadata service. If that gives nothing, the error starts with failure.
func (s *settings) instance(failure string) source {
	return source{"the EC2 instance's role", func(ctx context.Context) (aws.Credentials, error) {
		creds, err := askMetadata(ctx, s, func(ctx context.Context, client *imds.Client) (aws.Credentials, error) {
			return ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = client }).Retrieve(ctx)
		})
		if err == nil || ctx.Err() != nil || problem.Hint(err) != "" {
			return creds, err
		}
		why := "which gave no role"
		if errors.Is(err, errMetadataOff) {
			why = "which AWS_EC2_METADATA_DISABLED turns off"
		}
		return creds, problem.WithHint(briefError{failure + ", " + why, err},
			"sign in with `aws sso login`, export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile that has credentials")
	}}
}

// InstanceRegion returns the region of the EC2 instance that this runs on, or "" anywhere else.
func InstanceRegion(ctx context.Context, opts Options) string {
	s, err := loadSettings(ctx, opts)
	if err != nil {
		return ""
	}
	out, err := askMetadata(ctx, s, func(ctx context.Context, client *imds.Client) (*imds.GetRegionOutput, error) {
		return client.GetRegion(ctx, nil)
	})
	if err != nil {
		return ""
	}
	return out.Region
}

var errMetadataOff = errors.New("the EC2 metadata service is turned off")

func askMetadata[T any](ctx context.Context, s *settings, ask func(context.Context, *imds.Client) (T, error)) (T, error) {
	if s.env.EC2IMDSClientEnableState == imds.ClientDisabled {
		var none T
		return none, errMetadataOff
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	return call(ctx, s, func(ctx context.Context, cfg aws.Config) (T, error) {
		// The client's own default gives up on a connection within a fraction of a second.
		cfg.HTTPClient, cfg.Retryer = nil, func() aws.Retryer { return newRetryer(3) }
		return ask(ctx, imds.NewFromConfig(cfg))
	})
}
