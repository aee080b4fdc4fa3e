package update

import (
	"cmp"
	"maps"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// profile returns the profile that was asked for, by flag or by this shell's variables, or "".
func (r Request) profile() string {
	if r.Login.SSOSession != "" {
		return ""
	}
	return identity.Signer{Profile: r.Login.Profile}.In(os.LookupEnv).ActiveProfile()
}

// differencesFrom says how the profile, SSO role and role that are asked for differ from those that a block names.
func (r Request) differencesFrom(old authenticator.Block) authenticator.Differences {
	old.Env = old.Signer().Without(identity.HoldsKeys).Env() // Keys would hide the profile that it names.
	asked := old
	asked.Identity, asked.Env = r.Login.Identity, old.Signer().Without(identity.NamesProfile).Env()
	asked.Profile = r.profile()
	return authenticator.Compare(old, asked)
}

// signsLike reports whether the request asks for the same credentials and role as a block, from the same AWS files.
func (u *updating) signsLike(other authenticator.Block) bool {
	return !u.differencesFrom(other).SomeoneElse() && (maps.Equal(identity.FileVariablesIn(other.Env), u.filesToRecord()) || u.needsOtherFiles())
}

func (u *updating) execOf(user string) *authenticator.Exec {
	return kubeconfig.ExecOf(u.list.Body(kubeconfig.Users, user))
}

// replacedBlock returns the exec block that a cluster's new one takes the place of, or nil for a new entry.
func (u *updating) replacedBlock(clusterARN string) *authenticator.Exec {
	contextName, user := u.names(clusterARN)
	context, userIsNamed := u.list.Body(kubeconfig.Contexts, contextName), u.UserAlias != ""
	switch {
	case contextName == "":
		return nil
	case userIsNamed && u.list.Body(kubeconfig.Users, user) != nil:
	case context != nil:
		user = kubeconfig.PairedKey(context, kubeconfig.Users).Name
	case u.usage[kubeconfig.Key{Section: kubeconfig.Users, Name: user}] != nil && !u.signsLike(authenticator.ReadBlock(u.execOf(user))):
		return nil // A new context shares another's user only if both ask for the same credentials and role.
	}
	return u.execOf(user)
}

// loginFor returns the login that was asked for, completed from the block that it replaces. That block's rules stay, and
// so do its path to the program, its conveniences, its role's options, and as much of its choice of credentials as still applies.
func (u *updating) loginFor(clusterARN string) authenticator.Login {
	replaced := u.replacedBlock(clusterARN)
	old, login := authenticator.ReadBlock(replaced), u.Login
	login.Identity, login.Rules = u.withRoleOptionsOf(old), old.SigningRules()
	sameCredentials := !u.differencesFrom(old).Has(authenticator.Credentials)

	// The AWS CLI records the profile in env, where keys that are set in a shell win over it. A profile that was given
	// as a flag, now or before, wins over such keys, so it is written as a flag too.
	if !login.Authenticator.Expresses("profile") {
		login.Profile = ""
	} else if sameCredentials {
		login.Profile = cmp.Or(login.Profile, old.Profile)
	}
	login.Env = u.variablesToKeep(old.Signer(), login, sameCredentials)
	for name, path := range u.filesToRecord() {
		if _, isKept := login.Env[name]; !isKept || !u.needsOtherFiles() {
			login.Env[name] = path
		}
	}
	// A variable's value stands alone in the file, where a flag's can be joined to its name. The flag is enough.
	if profile := u.profile(); profile != "" && (login.Profile == "" || !yamltext.MayLoseItsQuotes(profile)) {
		login.Env[string(identity.Profile)] = profile
	}

	_, user := u.names(clusterARN)
	earlier := []*authenticator.Exec{replaced, u.execOf(user)} // These differ if the context moves to another user.
	login.Command = kubeconfig.CommandFor(login.Authenticator, login.Command, earlier...)
	for _, block := range earlier {
		had := authenticator.ReadBlock(block)
		login.Cache = login.Cache || had.Cache && !u.Without.Cache && login.Authenticator.Expresses("cache")
		login.NoCache = login.NoCache || had.NoCache && !u.Login.Cache && login.Authenticator.Expresses("noCache")
		login.AutoLogin = login.AutoLogin || had.AutoLogin && !u.Without.AutoLogin && login.Authenticator.Expresses("autoLogin")
	}
	return login
}

// withRoleOptionsOf returns who the flags ask for. If an old block has the same role, the options of its session that
// no flag gives are the old block's, as far as the program can express them.
func (r Request) withRoleOptionsOf(old authenticator.Block) identity.Identity {
	id, had := r.Login.Identity, old.Flattened()
	if id.RoleARN != had.RoleARN {
		return id
	}
	had.ForwardSessionName = had.ForwardSessionName && id.SessionName == ""
	for _, name := range had.RoleOptions() {
		if field := option.Field(&id, name); field.IsZero() && r.Login.Authenticator.Expresses(name) {
			field.Set(option.Field(&had, name))
		}
	}
	return id
}

// filesToRecord returns this shell's variables that move the AWS files, if those files have a say in who signs.
func (u *updating) filesToRecord() map[string]string {
	if u.profile()+u.Login.SSOSession == "" && u.originInThisShell().Profile == "" {
		return nil
	}
	return awscreds.FileVariables(u.Login.Identity)
}

// variablesToKeep returns those of the old signer's variables that the new login still needs, or would sign as someone
// else without. same says that both name the same profile or SSO role.
func (u *updating) variablesToKeep(old identity.Signer, login authenticator.Login, same bool) map[string]string {
	env := old.Without(identity.NamesProfile).Env()
	// Keys and a web identity would beat a profile that is only in env, or lie unused beside a new flag.
	stillSign := same && login.Profile == old.Profile && (u.Login.Profile == "" || login.Profile != "")
	maps.DeleteFunc(env, func(name, value string) bool {
		switch identity.EffectOf(name) {
		case identity.LocatesFiles:
			return !same && value != os.Getenv(name) && !u.needsOtherFiles()
		case identity.NamesFallback:
			return !same
		default:
			return !stillSign
		}
	})
	return env
}

// needsOtherFiles reports whether this shell's AWS files lack the profile or the SSO session that was asked for.
func (u *updating) needsOtherFiles() bool {
	return u.profile()+u.Login.SSOSession != "" && u.originInThisShell() == awscreds.Origin{}
}

func (u *updating) originInThisShell() awscreds.Origin {
	return u.originOf(u.lookupSigner(identity.CLIRules, nil))
}

// originOf returns where a signer's credentials come from in this shell, or the zero value if it has none. It makes no call.
func (u *updating) originOf(s identity.Signer) awscreds.Origin {
	if _, known := u.origins[s]; !known {
		id := identity.Identity{Profile: s.Profile, SSOSession: s.SSOSession, SSOAccount: s.SSOAccount, SSORole: s.SSORole}
		u.origins[s], _ = awscreds.Find(awscreds.Options{Identity: id, Rules: s.Rules, Env: s.Env()})
	}
	return u.origins[s]
}
