package probe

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
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Subject is one context, resolved as kubectl resolves it.
type Subject struct {
	// Selection holds the context's three entries, which can come from different files.
	kubeconfig.Selection
	// ARN is the cluster's ARN, if an entry is named after it or sync recorded it.
	ARN awsname.ClusterRef
	// Synced is what sync wrote the context for, or nil if sync did not write it.
	Synced *synced.Origin

	Server *apiserver.Server
	// Static is the token or certificate in the user entry, which wins over any exec block.
	Static apiserver.Credential
	// UserFault is why the user entry, though it loads, gives nothing to sign in with.
	UserFault error
	// Block is the exec block that kubectl would run, or nil. Program is what its words ask for, and Signer who signs.
	Block   *authenticator.Exec
	Program authenticator.Block
	Signer  identity.Signer
}

func newSubject(selection kubeconfig.Selection) Subject {
	s := Subject{Selection: selection, Program: authenticator.ReadBlock(nil)}
	origin, isSynced := synced.OriginOf(s.Context.Value)
	if isSynced {
		s.Synced = &origin
	}
	for _, name := range []string{s.Context.Name, s.Cluster.Name, origin.ClusterARN} {
		if ref, err := awsname.ParseClusterRef(name); err == nil && ref.ARN != "" {
			s.ARN = ref
		}
	}
	return s
}

// readEntries reads the files that the entries name, and works out how kubectl would connect and sign in.
func (s *Subject) readEntries(network apiserver.Network) (err error) {
	entry := s.Cluster.Value
	entry.CertificateAuthority = resolvePath(s.Cluster.Path, entry.CertificateAuthority)
	if s.Server, err = apiserver.NewServer(entry, network); err != nil {
		return s.ClusterError(err)
	}
	if err := s.readStatic(); err != nil {
		return s.UserError(err)
	}
	switch user := s.User.Value; {
	case s.IsPlainHTTP():
		s.Static, s.UserFault = apiserver.Credential{}, nil
	case s.Static != (apiserver.Credential{}) || s.UserFault != nil:
	case user.Username != "" || user.Password != "":
		s.UserFault = errors.New("signs in with a password, which Kubernetes has not taken since 1.19")
	case user.AuthProvider != nil && user.AuthProvider.Name == "oidc":
		s.UserFault = ErrOIDCProvider
	case user.AuthProvider != nil:
		s.UserFault = errors.New("signs in with an auth-provider that kubectl no longer has")
	case user.Exec == nil:
		s.UserFault = errors.New("has no exec block and no token")
	default:
		block := *user.Exec
		if strings.ContainsRune(block.Command, filepath.Separator) {
			block.Command = resolvePath(s.User.Path, block.Command)
		}
		s.Block, s.Program = &block, authenticator.ReadBlock(user.Exec)
	}
	s.Signer = s.Program.Signer()
	return nil
}

// ErrOIDCProvider is no fault of the user entry's. To renew such a token kubectl rewrites the file, which doctor never does.
var ErrOIDCProvider = errors.New("signs in with the oidc auth-provider, which doctor cannot run")

// IsPlainHTTP reports whether kubectl would connect with no TLS, and so present no credential.
func (s *Subject) IsPlainHTTP() bool { return s.Server.AddressFault == nil && !s.Server.UsesTLS() }

// readStatic reads the user entry's own token and certificate. Its errors complete the phrase "the user entry …".
func (s *Subject) readStatic() error {
	user := s.User.Value
	s.Static.Token = user.Token
	if user.TokenFile != "" && !s.IsPlainHTTP() {
		token, err := os.ReadFile(resolvePath(s.User.Path, user.TokenFile))
		if err != nil && user.Token == "" {
			return fmt.Errorf("has a tokenFile that cannot be read: %w", err)
		}
		s.Static.Token = cmp.Or(strings.TrimSpace(string(token)), user.Token)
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
		s.UserFault = fmt.Errorf("has a client certificate that cannot be used: %w", err)
	} else {
		s.Static.Certificate = &pair
	}
	return nil
}

func (s *Subject) dataOrFile(data, path string) ([]byte, error) {
	if path == "" {
		return base64.StdEncoding.DecodeString(data)
	}
	return os.ReadFile(resolvePath(s.User.Path, path))
}

// ClusterError completes the phrase "the cluster entry NAME …" with err.
func (s *Subject) ClusterError(err error) error {
	return fmt.Errorf("the cluster entry %q %w", s.Cluster.Name, err)
}

// UserError completes the phrase "the user entry NAME …" with err.
func (s *Subject) UserError(err error) error {
	return fmt.Errorf("the user entry %q %w", s.User.Name, err)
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

// HostRegion is the region in the server's name, or "" if that is not an EKS host.
func (s *Subject) HostRegion() string { return s.Cluster.Value.HostRegion() }

// Open resolves the context and reads the files that its entries name. It fails where client-go would not get as far
// as making a client, and even then sets as much of the Subject as it found.
func (p *Probe) Open() error {
	if p.Source.Err != nil {
		return p.Source.Err
	}
	selection, err := p.Source.Files.Resolve(p.Options.Context)
	p.Subject = newSubject(selection)
	// A resource's cluster entry is empty until its look-up answers, which the exec block need not wait for.
	if err == nil || p.Source.FromResource && p.Cluster.Value.Server == "" {
		err = p.readEntries(p.Options.Network)
	}
	p.learnSecrets()
	return err
}

// learnSecrets tells Redact which of the entries' values are secrets, and which are the names that a fix has to show.
func (p *Probe) learnSecrets() {
	cluster, user := p.Cluster.Value, p.User.Value
	p.Redact.AddPublic(p.Context.Name, p.Cluster.Name, p.User.Name, p.ARN.ARN, p.Region(), cluster.TLSServerName,
		p.Program.ClusterName, p.Program.SigningRegion(), p.Program.Authenticator.Program(),
		p.Profile(), p.Signer.RoleARN, p.Signer.SSOSession, p.Signer.SSOAccount, p.Signer.SSORole)
	if p.Server != nil && p.Server.UsesTLS() {
		p.Redact.AddPublic(p.Server.URL.Host)
	}
	p.Redact.AddValue("server", cluster.Server)
	p.Redact.AddValue("proxy-url", cluster.ProxyURL)
	p.Redact.Add(p.Static.Token, user.Token, user.Password, user.ClientKeyData)
	if p.Block != nil {
		p.echoes.AddPublic(p.Context.Name, p.ARN.ARN, p.LikelyRegion(), p.Program.ClusterName)
		p.learnUnknownValues()
	}
	if user.Exec != nil {
		p.Redact.AddWords(append([]string{user.Exec.Command}, user.Exec.Args...)...)
		for _, variable := range user.Exec.Env {
			p.Redact.AddValue(variable.Name, variable.Value)
			p.Redact.AddWords(variable.Name + "=" + variable.Value) // Its name may be a whole assignment, by mistake.
		}
	}
}

// ForEKS reports whether anything seen so far points to EKS: the entries, or the token that a script gave.
func (p *Probe) ForEKS() bool {
	return p.Source.FromResource || p.IsEKS() || p.Synced != nil ||
		strings.HasPrefix(cmp.Or(p.Static.Token, p.seen.credential.value.Token), bearer.Prefix)
}
