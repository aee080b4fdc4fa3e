package doctor

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

// principal is an IAM identity as STS names it.
type principal struct{ arn.ARN }

// role returns the name of the role that the principal is a session of, or "".
func (p principal) role() string { return awsname.SessionRole(p.ARN) }

// is reports whether an access entry's principal is this one. A session's ARN drops its role's
// path, so roles match by account and name, which IAM keeps unique whatever the path and case.
func (p principal) is(entry string) bool {
	role, err := awsname.ParseRole(entry)
	if err != nil {
		return entry == p.String()
	}
	return role.Partition == p.Partition && role.Account == p.AccountID && strings.EqualFold(role.Name, p.role())
}

// stsRefusal is STS's answer to a token that it does not accept.
type stsRefusal struct{ Code, Message string }

// Error leaves out the message, which for a bad signature can quote the session token.
func (r *stsRefusal) Error() string { return "STS refuses the token (" + r.Code + ")" }

func (r *stsRefusal) aboutTime() bool {
	return r.Code == "RequestExpired" || containsAny(r.Message, "Signature expired", "not yet current")
}

func (r *stsRefusal) aboutSignature() bool {
	return r.Code == "SignatureDoesNotMatch" && !r.aboutTime()
}

// isPublicSTS reports whether a cluster would send a token to this host.
func isPublicSTS(claims bearer.Claims) bool {
	service, rest, _ := strings.Cut(claims.Host, ".")
	return (service == "sts" || service == "sts-fips") && slices.Contains([]string{
		"amazonaws.com", "api.aws", "amazonaws.com.cn", "api.amazonwebservices.com.cn", "amazonaws.eu", "api.amazonwebservices.eu",
		"c2s.ic.gov", "sc2s.sgov.gov", "cloud.adc-e.uk", "csp.hci.ic.gov",
	}, strings.TrimPrefix(rest, claims.Region+"."))
}

// signer asks STS whose token this is, by making the request that the token stands for, as the
// cluster does. That holds for any token program, whatever wrapper or script surrounds it.
func (e *exam) signer() (principal, error) {
	return e.seen.signer.get(func() (principal, error) {
		request, err := e.tokenRequest()
		if err != nil {
			return principal{}, err
		}
		ctx, cancel := e.requestContext()
		defer cancel()
		claims, _ := e.claims()
		config, err := awscreds.LoadConfig(ctx, e.awsOptions(claims.Region))
		if err != nil {
			return principal{}, err
		}
		options := sts.NewFromConfig(config).Options()
		if options.BaseEndpoint == nil && !isPublicSTS(claims) {
			return principal{}, fmt.Errorf("the token names %s, which is not an STS host", claims.Host)
		}
		if options.BaseEndpoint != nil {
			// The request keeps its Host header, which is signed.
			endpoint, err := url.Parse(*options.BaseEndpoint)
			if err != nil {
				return principal{}, errors.New("the configured STS endpoint is not a URL")
			}
			request.URL.Scheme, request.URL.Host = endpoint.Scheme, endpoint.Host
		}
		response, err := options.HTTPClient.Do(request.WithContext(ctx))
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The URL is the token.
		}
		if err != nil {
			return principal{}, awscall.Explain(err, "asking STS", "")
		}
		defer response.Body.Close()
		return readCaller(response)
	})
}

func (e *exam) tokenRequest() (*http.Request, error) {
	credential, _ := e.credential()
	presigned, err := bearer.PresignedURL(credential.Token)
	if err != nil || presigned.Query().Get("Action") != "GetCallerIdentity" {
		return nil, errors.New("the token is not an EKS token")
	}
	// The name is signed but not carried: the cluster supplies its own.
	name := e.signing.name
	if name == "" {
		if name = e.expectedName(); name == "" {
			return nil, errors.New("the kubeconfig does not say what the cluster is called")
		}
	}
	presigned.Scheme = "https"
	return &http.Request{
		Method: http.MethodGet, URL: presigned, Host: presigned.Host,
		Header: http.Header{"X-K8s-Aws-Id": {name}, "Accept": {"application/json"}},
	}, nil
}

func readCaller(response *http.Response) (principal, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return principal{}, err
	}
	var answer struct {
		GetCallerIdentityResponse struct{ GetCallerIdentityResult struct{ Arn string } }
		Error                     stsRefusal
	}
	// Whatever was asked for, some refusals come as XML. What is neither leaves the answer empty.
	if json.Unmarshal(body, &answer) != nil {
		_ = xml.Unmarshal(body, &answer)
	}
	if who, err := arn.Parse(answer.GetCallerIdentityResponse.GetCallerIdentityResult.Arn); err == nil {
		return principal{who}, nil
	}
	if response.StatusCode == http.StatusForbidden && answer.Error.Code != "" {
		return principal{}, &answer.Error
	}
	return principal{}, fmt.Errorf("STS answered %s", cmp.Or(answer.Error.Code, response.Status))
}
