package doctor

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// subject is one context, resolved as kubectl resolves it.
type subject struct {
	// The entries can come from different files.
	context kubeconfig.Entry[kubeconfig.Context]
	cluster kubeconfig.Entry[kubeconfig.Cluster]
	user    kubeconfig.Entry[kubeconfig.User]
	// arn is the cluster's ARN, if an entry is named after it.
	arn awsname.ClusterRef

	server *apiserver.Server
	// static is the token or certificate in the user entry, which wins over any exec block.
	static apiserver.Credential
	// userFault is why the user entry, though it loads, gives nothing to sign in with.
	userFault error
	// block is the exec block that kubectl would run, or nil, and signing what its words ask for.
	block   *authenticator.Exec
	signing signing
}

func newSubject(selection kubeconfig.Selection) subject {
	s := subject{context: selection.Context, cluster: selection.Cluster, user: selection.User}
	for _, name := range []string{s.context.Name, s.cluster.Name} {
		if ref, err := awsname.ParseClusterRef(name); err == nil && ref.ARN != "" {
			s.arn = ref
		}
	}
	return s
}

// readEntries reads the files that the entries name, and works out how kubectl would connect and sign in.
func (s *subject) readEntries(network apiserver.Network) (err error) {
	entry := s.cluster.Value
	entry.CertificateAuthority = resolvePath(s.cluster.Path, entry.CertificateAuthority)
	if s.server, err = apiserver.NewServer(entry, network); err != nil {
		return s.clusterError(err)
	}
	if err := s.readStatic(); err != nil {
		return s.userError(err)
	}
	switch user := s.user.Value; {
	case s.isPlainHTTP():
		s.static, s.userFault = apiserver.Credential{}, nil
	case s.static != (apiserver.Credential{}) || s.userFault != nil:
	case user.Username != "" || user.Password != "":
		s.userFault = errors.New("signs in with a password, which EKS does not take")
	case user.AuthProvider != nil && user.AuthProvider.Name == "oidc":
		s.userFault = errOIDCProvider
	case user.AuthProvider != nil:
		s.userFault = errors.New("signs in with an auth-provider that kubectl no longer has")
	case user.Exec == nil:
		s.userFault = errors.New("has no exec block and no token")
	default:
		block := *user.Exec
		if strings.ContainsRune(block.Command, filepath.Separator) {
			block.Command = resolvePath(s.user.Path, block.Command)
		}
		s.block, s.signing = &block, readSigning(*user.Exec)
	}
	return nil
}

// errOIDCProvider is no fault of the user entry's. To renew such a token kubectl rewrites the file, which doctor never does.
var errOIDCProvider = errors.New("signs in with the oidc auth-provider, which doctor cannot run")

// isPlainHTTP reports whether kubectl would connect with no TLS, and so present no credential.
func (s *subject) isPlainHTTP() bool { return s.server.AddressFault == nil && !s.server.UsesTLS() }

// readStatic reads the user entry's own token and certificate. Its errors complete the phrase "the user entry …".
func (s *subject) readStatic() error {
	user := s.user.Value
	s.static.Token = user.Token
	if user.TokenFile != "" && !s.isPlainHTTP() {
		token, err := os.ReadFile(resolvePath(s.user.Path, user.TokenFile))
		if err != nil && user.Token == "" {
			return fmt.Errorf("has a tokenFile that cannot be read: %w", err)
		}
		s.static.Token = cmp.Or(strings.TrimSpace(string(token)), user.Token)
	}
	if user.ClientCertificate == "" && user.ClientCertificateData == "" {
		return nil
	}
	certificate, certificateErr := s.dataOrFile(user.ClientCertificateData, user.ClientCertificate)
	key, keyErr := s.dataOrFile(user.ClientKeyData, user.ClientKey)
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return fmt.Errorf("has a client certificate or key that cannot be read: %w", err)
	}
	if pair, err := tls.X509KeyPair(certificate, key); err != nil {
		s.userFault = fmt.Errorf("has a client certificate that cannot be used: %w", err)
	} else {
		s.static.Certificate = &pair
	}
	return nil
}

func (s *subject) dataOrFile(data, path string) ([]byte, error) {
	if path == "" {
		return base64.StdEncoding.DecodeString(data)
	}
	return os.ReadFile(resolvePath(s.user.Path, path))
}

func (s *subject) clusterError(err error) error {
	return fmt.Errorf("the cluster entry %q %w", s.cluster.Name, err)
}

func (s *subject) userError(err error) error {
	return fmt.Errorf("the user entry %q %w", s.user.Name, err)
}

// resolvePath resolves a path from a kubeconfig against that file's folder. For a piped one, that is the working folder.
func resolvePath(kubeconfigPath, path string) string {
	if kubeconfigPath == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	if absolute, err := filepath.Abs(kubeconfigPath); err == nil {
		kubeconfigPath = absolute
	}
	return filepath.Join(filepath.Dir(kubeconfigPath), path)
}

// getenv returns a variable as the exec block's program sees it.
func (s *subject) getenv(name string) string {
	if value, set := s.block.Variables()[name]; set {
		return value
	}
	return os.Getenv(name)
}

// hostRegion is the region in the server's name, or "" if that is not an EKS host.
func (s *subject) hostRegion() string { return s.cluster.Value.HostRegion() }

// statedRegion is the cluster's region, if the cluster entry gives it away.
func (s *subject) statedRegion() string { return cmp.Or(s.hostRegion(), s.arn.Region) }
