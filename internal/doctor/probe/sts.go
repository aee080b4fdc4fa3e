package probe

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Principal is an IAM identity as STS names it.
type Principal struct{ arn.ARN }

// Role returns the name of the role that the principal is a session of, or "".
func (p Principal) Role() string { return awsname.SessionRole(p.ARN) }

// is reports whether an access entry's principal is this one.
func (p Principal) is(entry string) bool {
	return entry == p.String() || awsname.IsSessionOf(p.ARN, entry)
}

// STSRefusal is STS's answer to a token that it does not accept.
type STSRefusal struct{ Code, Message string }

// Error leaves out the message, which for a bad signature can quote the session token.
func (r *STSRefusal) Error() string { return "STS refuses the token (" + r.Code + ")" }

// AboutTime reports whether STS objects to the token's date.
func (r *STSRefusal) AboutTime() bool {
	return problem.SaysClockIsWrong(r.Code + " " + r.Message)
}

// AboutSignature reports whether the token was signed with another secret key, or for another cluster name.
func (r *STSRefusal) AboutSignature() bool {
	return r.Code == "SignatureDoesNotMatch" && !r.AboutTime()
}

// NamesPublicSTS reports whether a cluster would send the token to the host that it names.
func (p *Probe) NamesPublicSTS() bool {
	claims, _ := p.Claims()
	return token.IsPublicHost(p.ctx, claims.Host, claims.Region)
}

// Principal is who signs, as STS says when it is first asked.
func (p *Probe) Principal() (Principal, error) { return askAWS(p, &p.seen.principal, p.AskSTS) }

// AskSTS asks whose token this is, by making the request that the token stands for, as the
// cluster does. That holds for any token program, whatever wrapper or script surrounds it.
func (p *Probe) AskSTS() (Principal, error) {
	request, err := p.tokenRequest()
	if err != nil {
		return Principal{}, err
	}
	ctx, cancel := p.requestContext()
	defer cancel()
	claims, _ := p.Claims()
	config, err := awscreds.TokenCheckConfig(p.awsOptions(claims.Region), !p.Opaque())
	if err != nil {
		return Principal{}, err
	}
	options := sts.NewFromConfig(config).Options()
	if options.BaseEndpoint == nil && !p.NamesPublicSTS() {
		return Principal{}, fmt.Errorf("the token names %s, which is not an STS host", claims.Host)
	}
	if options.BaseEndpoint != nil {
		// The request keeps its Host header, which is signed.
		endpoint, err := url.Parse(*options.BaseEndpoint)
		if err != nil {
			return Principal{}, errors.New("the configured STS endpoint is not a URL")
		}
		request.URL.Scheme, request.URL.Host = endpoint.Scheme, endpoint.Host
	}
	response, err := options.HTTPClient.Do(request.WithContext(ctx))
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The URL is the token.
	}
	if err != nil {
		return Principal{}, awscall.Explain(err, "asking STS", "")
	}
	defer response.Body.Close()
	who, err := readCaller(response)
	p.Redact.AddPublic(who.String())
	return who, err
}

func (p *Probe) tokenRequest() (*http.Request, error) {
	credential, _ := p.Credential()
	presigned, err := bearer.PresignedURL(credential.Token)
	if err != nil || presigned.Query().Get("Action") != "GetCallerIdentity" {
		return nil, errors.New("the token is not an EKS token")
	}
	// The name is signed but not carried: the cluster supplies its own.
	name := p.Program.NameInToken()
	if name == "" {
		if name = p.ExpectedName(); name == "" {
			return nil, errors.New("the kubeconfig does not say what the cluster is called")
		}
	}
	presigned.Scheme = "https"
	return &http.Request{
		Method: http.MethodGet, URL: presigned, Host: presigned.Host,
		Header: http.Header{"X-K8s-Aws-Id": {name}, "Accept": {"application/json"}},
	}, nil
}

func readCaller(response *http.Response) (Principal, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return Principal{}, problem.WithCause(err, problem.AWSUnavailable)
	}
	var answer struct {
		GetCallerIdentityResponse struct{ GetCallerIdentityResult struct{ Arn string } }
		Error                     STSRefusal
	}
	// Whatever was asked for, some refusals come as XML. What is neither leaves the answer empty.
	if json.Unmarshal(body, &answer) != nil {
		_ = xml.Unmarshal(body, &answer)
	}
	if who, err := arn.Parse(answer.GetCallerIdentityResponse.GetCallerIdentityResult.Arn); err == nil {
		return Principal{who}, nil
	}
	if response.StatusCode == http.StatusForbidden && answer.Error.Code != "" {
		return Principal{}, &answer.Error
	}
	err = fmt.Errorf("STS answered %s", cmp.Or(answer.Error.Code, response.Status))
	if answer.Error.Code == "" || strings.HasPrefix(answer.Error.Code, "Throttling") || response.StatusCode >= http.StatusInternalServerError {
		err = problem.WithCause(err, problem.AWSUnavailable)
	}
	return Principal{}, err
}

// Pathless is the IAM ARN of the principal, but for a role's path.
func (p Principal) Pathless() string {
	if role := p.Role(); role != "" {
		return fmt.Sprintf("arn:%s:iam::%s:role/%s", p.Partition, p.AccountID, role)
	}
	return p.String()
}

// KnownPrincipal returns who signs if Principal has already found that out. It asks nobody.
func (p *Probe) KnownPrincipal() (Principal, bool) {
	return p.seen.principal.value, p.seen.principal.done && p.seen.principal.err == nil
}
