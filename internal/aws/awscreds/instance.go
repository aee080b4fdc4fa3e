package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

const (
	// metadataTimeout is short because, off EC2, it is how long "no credentials" takes to say.
	metadataTimeout = 3 * time.Second
	// outageExtension is the least by which the AWS CLI extends an instance's expired credentials.
	outageExtension = 12 * time.Minute
)

// findInstance is the last place to look, so its failure lists the others.
func findInstance(s *settings, at place) (*source, error) {
	environment := ""
	if s.heedsEnvironment(at) {
		environment = "the environment (AWS_ACCESS_KEY_ID, AWS_WEB_IDENTITY_TOKEN_FILE), "
	}
	src := s.instance(fmt.Sprintf("%sprofile %q (%s, %s), a container's endpoint or the EC2 metadata service",
		environment, at.Name, s.files.Config.Path, s.files.Credentials.Path))
	src.isLastResort = true
	return src, nil
}

// instance returns the source that asks the EC2 metadata service. searched says where the search for it has been.
func (s *settings) instance(searched string) *source {
	return &source{Origin: Origin{Kind: Instance, principal: s.metadataEndpoint()}, fetch: func(ctx context.Context) (aws.Credentials, error) {
		creds, err := askMetadata(ctx, s, func(ctx context.Context, client *imds.Client) (aws.Credentials, error) {
			return ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = client }).Retrieve(ctx)
		})
		if err != nil {
			why := "gave no role"
			if s.metadataOff() {
				why = "AWS_EC2_METADATA_DISABLED turns off"
			}
			return creds, cmp.Or(ctx.Err(), s.noCredentials(fmt.Errorf("no AWS credentials found in %s, which %s", searched, why)))
		}
		if creds.Expired() {
			// While AWS cannot renew an instance's credentials, it goes on accepting the old ones.
			s.Warnf("the EC2 instance's credentials ended at %s; using them all the same, as the AWS CLI does", creds.Expires.UTC().Format(time.RFC3339))
			creds.Expires = time.Now().Add(outageExtension)
		}
		return creds, nil
	}}
}

// InstanceRegion returns the region of the EC2 instance that this runs on, or "" anywhere else.
func InstanceRegion(ctx context.Context, opts Options) string {
	opts.Warn = func(string) {} // Signing gives the same warnings.
	s, err := loadSettings(opts)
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

func (s *settings) metadataEndpoint() string {
	return cmp.Or(s.signer.Get(identity.MetadataEndpoint), s.profile.Text("ec2_metadata_service_endpoint"))
}

func (s *settings) metadataOff() bool {
	return strings.EqualFold(s.getenv("AWS_EC2_METADATA_DISABLED"), "true")
}

func askMetadata[T any](ctx context.Context, s *settings, ask func(context.Context, *imds.Client) (T, error)) (T, error) {
	s.beforeWaiting()
	// The client keeps its own transport and three attempts, which give up on a connection within a fraction of a second.
	options := imds.Options{
		ClientEnableState: imds.ClientEnabled,
		Endpoint:          s.metadataEndpoint(),
		EnableFallback:    aws.BoolTernary(!s.isOn("AWS_EC2_METADATA_V1_DISABLED", "ec2_metadata_v1_disabled")),
	}
	if s.metadataOff() {
		options.ClientEnableState = imds.ClientDisabled
	}
	if strings.EqualFold(s.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode"), "IPv6") {
		options.EndpointMode = imds.EndpointModeStateIPv6
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	return ask(ctx, imds.New(options))
}
