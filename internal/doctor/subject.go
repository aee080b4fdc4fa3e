package doctor

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// file is one kubeconfig. Its path is empty if it is a Kubeconfig resource's output.
type file struct {
	path   string
	config kubeconfig.Config
}

// loadFiles reads the files that kubectl would.
func loadFiles(explicit string) ([]file, error) {
	paths, err := kubefile.Paths(explicit)
	if err != nil {
		return nil, err
	}
	files := make([]file, len(paths))
	for i, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && len(paths) == 1 {
			return nil, problem.New(path+" does not exist",
				"name the right file with --kubeconfig or KUBECONFIG, or make this one:\neksauth update-kubeconfig --name CLUSTER --region REGION"+kubeconfigFlag(path))
		}
		document, err := kubefile.Load(path)
		if err != nil {
			return nil, err
		}
		files[i].path = path
		if files[i].config, err = document.Config(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return files, nil
}

// subject is one context, resolved as kubectl resolves it.
type subject struct {
	contextName, clusterName, userName string
	// The entries can come from different files.
	contextFile, clusterFile, userFile string

	entry  kubeconfig.Cluster
	login  kubeconfig.User
	server *apiserver.Server
	// static is the token or certificate in the user entry, which wins over any exec block.
	static apiserver.Credential
	// block is the exec block that kubectl would run, or nil, and call what its words ask for.
	block *authenticator.Exec
	call  call
	// arn is the cluster's ARN, if an entry is named after it.
	arn awsname.ClusterRef
}

// first finds a named entry. In a list of files the first that has the name wins.
func first[T any](files []file, list func(kubeconfig.Config) []T, is func(T) bool) (entry T, path string, ok bool) {
	for _, f := range files {
		if i := slices.IndexFunc(list(f.config), is); i >= 0 {
			return list(f.config)[i], f.path, true
		}
	}
	return entry, "", false
}

// resolve picks a context, the current one if name is empty, and reads the files that it points to.
func resolve(files []file, name string, network apiserver.Network) (subject, error) {
	for _, f := range files {
		name = cmp.Or(name, f.config.CurrentContext)
	}
	context, contextFile, ok := first(files,
		func(c kubeconfig.Config) []kubeconfig.NamedContext { return c.Contexts },
		func(c kubeconfig.NamedContext) bool { return c.Name == name })
	if !ok || name == "" {
		return subject{}, noContext(files, name)
	}
	s := subject{contextName: name, contextFile: contextFile, clusterName: context.Context.Cluster, userName: context.Context.User}
	for _, entryName := range []string{s.contextName, s.clusterName} {
		if ref, err := awsname.ParseClusterRef(entryName); err == nil && ref.ARN != "" {
			s.arn = ref
		}
	}
	rewrite := "write the entries again, adding the --profile or --role-arn that you sign in with:\n" + s.newEntriesCommand(s.arn.Region)

	entry, clusterFile, ok := first(files,
		func(c kubeconfig.Config) []kubeconfig.NamedCluster { return c.Clusters },
		func(c kubeconfig.NamedCluster) bool { return c.Name == s.clusterName })
	if !ok {
		return subject{}, problem.New(fmt.Sprintf("context %q names the cluster %q, which has no entry", name, s.clusterName), rewrite)
	}
	user, userFile, ok := first(files,
		func(c kubeconfig.Config) []kubeconfig.NamedUser { return c.Users },
		func(u kubeconfig.NamedUser) bool { return u.Name == s.userName })
	if !ok {
		return subject{}, problem.New(fmt.Sprintf("context %q names the user %q, which has no entry", name, s.userName), rewrite)
	}
	s.entry, s.clusterFile, s.login, s.userFile = entry.Cluster, clusterFile, user.User, userFile

	s.entry.CertificateAuthority = beside(clusterFile, s.entry.CertificateAuthority)
	var err error
	if s.server, err = apiserver.NewServer(s.entry, network); err != nil {
		return subject{}, problem.WithHint(fmt.Errorf("the cluster entry %q %w", s.clusterName, err), "correct it, or %s", rewrite)
	}
	if err := s.readLogin(); err != nil {
		return subject{}, problem.WithHint(fmt.Errorf("the user entry %q %w", s.userName, err), "correct it, or %s", rewrite)
	}
	return s, nil
}

func noContext(files []file, name string) error {
	var names, paths []string
	for _, f := range files {
		paths = append(paths, f.path)
		for _, context := range f.config.Contexts {
			names = append(names, context.Name)
		}
	}
	where, flag := strings.Join(paths, ", "), ""
	if len(files) == 1 {
		flag = kubeconfigFlag(files[0].path)
	}
	if len(names) == 0 {
		return problem.New("there is no context in "+where, "add one:\neksauth update-kubeconfig --name CLUSTER --region REGION"+flag)
	}
	cause := fmt.Sprintf("there is no context %q in %s", name, where)
	if name == "" {
		cause = "no current-context is set in " + where
	}
	// Of several contexts none is proposed: a pasted guess could be production.
	choice := "NAME"
	if len(names) == 1 {
		choice = quote(names[0])
	}
	return problem.New(cause, "choose from "+some(names)+":\nkubectl config use-context "+choice+flag)
}

// readLogin works out how the user signs in. Its errors complete the phrase "the user entry …".
func (s *subject) readLogin() error {
	login := s.login
	s.static.Token = login.Token
	if login.TokenFile != "" {
		token, err := os.ReadFile(beside(s.userFile, login.TokenFile))
		if err != nil && login.Token == "" {
			return fmt.Errorf("has a tokenFile that cannot be read: %w", err)
		}
		s.static.Token = cmp.Or(strings.TrimSpace(string(token)), login.Token)
	}
	if login.ClientCertificate != "" || login.ClientCertificateData != "" {
		certificate, certificateErr := s.dataOrFile(login.ClientCertificateData, login.ClientCertificate)
		key, keyErr := s.dataOrFile(login.ClientKeyData, login.ClientKey)
		pair, pairErr := tls.X509KeyPair(certificate, key)
		if err := cmp.Or(certificateErr, keyErr, pairErr); err != nil {
			return fmt.Errorf("has a client certificate that cannot be used: %w", err)
		}
		s.static.Certificate = &pair
	}

	switch {
	case login.AuthProvider != nil || login.Username != "" || login.Password != "":
		return errors.New("signs in with an auth-provider or a password, not as an IAM identity")
	case s.static != (apiserver.Credential{}):
		return nil
	case login.Exec == nil:
		return errors.New("has no exec block and no token")
	case login.Exec.Command == "":
		return errors.New("has an exec block with no command")
	case slices.ContainsFunc(login.Exec.Env, func(v authenticator.EnvVar) bool { return v.Name == "" }):
		return errors.New("has an exec variable with no name")
	}
	block := *login.Exec
	if strings.ContainsRune(block.Command, filepath.Separator) {
		block.Command = beside(s.userFile, block.Command)
	}
	s.block, s.call = &block, readCall(*login.Exec)
	return nil
}

func (s *subject) dataOrFile(data, path string) ([]byte, error) {
	if data != "" || path == "" {
		return base64.StdEncoding.DecodeString(data)
	}
	return os.ReadFile(beside(s.userFile, path))
}

// beside resolves a path from a kubeconfig against that file's folder.
func beside(kubeconfigPath, path string) string {
	if kubeconfigPath == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	if absolute, err := filepath.Abs(kubeconfigPath); err == nil {
		kubeconfigPath = absolute
	}
	return filepath.Join(filepath.Dir(kubeconfigPath), path)
}

// environ is the environment that the exec block runs in.
func (s *subject) environ() []string {
	if s.block == nil {
		return os.Environ()
	}
	return apiserver.PluginEnviron(*s.block, os.Environ())
}

// variable returns a value from NAME=value pairs. Of two with one name, the last counts.
func variable(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// blockVariable returns a value from the exec block's own env.
func (s *subject) blockVariable(name string) string {
	return variable(apiserver.PluginEnviron(*s.block, nil), name)
}

// hostRegion is the region in the server's name, or "" if that is not an EKS host.
func (s *subject) hostRegion() string {
	return cmp.Or(kubeconfig.Endpoint{Host: s.server.URL.Hostname()}.Region(), kubeconfig.Endpoint{Host: s.entry.TLSServerName}.Region())
}

// statedRegion is the cluster's region, if the cluster entry gives it away.
func (s *subject) statedRegion() string { return cmp.Or(s.hostRegion(), s.arn.Region) }
