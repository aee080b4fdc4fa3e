package signer_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// generator makes one setup from a seed.
type generator struct {
	*rand.Rand
	m *machine
	setup
	// clean keeps to what the Go SDK's parser and the AWS CLI's read alike.
	clean bool
	// kinds are the sources of credentials that a profile can have.
	kinds []func(owner string) settings
	// profileName gives each owner its profile.
	profileName map[string]string
}

// settings is a section's names and values, in pairs.
type settings []string

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// quirk is a chance that clean setups never take.
func (g *generator) quirk(percent int) bool { return !g.clean && g.chance(percent) }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// pickQuirk gives clean setups the first choice.
func (g *generator) pickQuirk(choices ...string) string {
	if g.clean || g.chance(50) {
		return choices[0]
	}
	return g.pick(choices...)
}

func newGenerator(m *machine, seed uint64, clean bool) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 9)), m: m, clean: clean, setup: setup{files: map[string]string{}}}
	g.kinds = []func(string) settings{g.role, g.role, g.webIdentity, g.sso, g.process, g.console, g.configKeys, g.leftovers}
	return g
}

// generateTeam returns a clean setup whose profiles are of two kinds at most, as a team's are. The settings of one
// profile then fit into another.
func generateTeam(m *machine, seed uint64) setup {
	g := newGenerator(m, seed, true)
	usual := []func(string) settings{g.sso, g.sso, g.sso, g.role, g.role, g.process, g.configKeys}
	first, second := usual[g.IntN(len(usual))], usual[g.IntN(len(usual))]
	g.kinds = []func(string) settings{first, first, second}
	return g.generate()
}

func (g *generator) generate() setup {
	g.profileName = map[string]string{
		"default": "default", "p": g.pickQuirk("p", "my team", "team#1", "Admin-111122223333/ops", "équipe"),
		"base": g.pickQuirk("base", "base;old", "sso.base"), "hop": "hop", "other": g.pickQuirk("other", "other#1", "P"),
	}
	config, credentials := []string{g.section("sso-session corp", g.portal())}, []string(nil)
	for _, owner := range owners[:len(g.profileName)] {
		inConfig, inCredentials := g.profile(owner)
		if len(inConfig) > 0 || g.chance(50) || g.clean {
			config = append(config, g.section(g.heading(owner), inConfig))
		}
		if len(inCredentials) > 0 {
			credentials = append(credentials, g.section(g.profileName[owner], inCredentials))
		}
	}
	if g.quirk(8) {
		config = append(config, g.section(g.pick("profile default", "profile  'default'"), settings{"region", "us-east-2"}))
	}
	if g.quirk(8) {
		config = append(config, g.section("DEFAULT", settings{g.pick("role_session_name", "external_id", "cli_pager"), "inherited"}))
	}
	if g.quirk(4) {
		credentials = append(credentials, g.section("DEFAULT", g.keys("default-inherited")))
	}
	g.save(".aws/config", "AWS_CONFIG_FILE", config)
	g.save(".aws/credentials", "AWS_SHARED_CREDENTIALS_FILE", credentials)
	g.chooseProfile()
	g.surroundings()
	return g.setup
}

// profile mixes sources as people and their tools leave them: a new one beside an old one, in either file.
func (g *generator) profile(owner string) (inConfig, inCredentials settings) {
	kinds := slices.Clone(g.kinds)
	g.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	for _, kind := range kinds[:[]int{0, 1, 1, 1, 1, 2, 2, 3}[g.IntN(8)]] {
		if more := kind(owner); g.chance(15) {
			inCredentials = inCredentials.with(more)
		} else {
			inConfig = inConfig.with(more)
		}
	}
	if g.chance(40) {
		inCredentials = g.keys(owner + "-credentials").with(inCredentials)
	}
	if g.quirk(25) {
		inConfig = settings{"cli_pager", ""}.with(inConfig)
	}
	if g.chance(40) {
		inConfig = inConfig.with(settings{"region", "us-east-1", "output", "json"})
	}
	return inConfig, inCredentials
}

// with adds the settings that are not there yet.
func (s settings) with(more settings) settings {
	for pair := range slices.Chunk(more, 2) {
		if !slices.Contains(s, pair[0]) {
			s = append(s, pair...)
		}
	}
	return s
}

func (g *generator) keys(name string) settings {
	keys := g.m.keysOf(name, g.chance(40))
	lines := settings{"aws_access_key_id", keys.AccessKeyID, "aws_secret_access_key", keys.SecretAccessKey}
	switch {
	case keys.SessionToken == "" && g.quirk(10):
		return []settings{lines[:2], lines[2:], append(lines, "aws_session_token", ""), {lines[0], "", lines[2], ""}}[g.IntN(4)]
	case keys.SessionToken == "":
		return lines
	case g.quirk(30): // as saml2aws writes it
		return append(lines, "aws_session_token", keys.SessionToken, "aws_security_token", keys.SessionToken,
			"x_principal_arn", keys.ARN, "x_security_token_expires", "2031-01-01T00:00:00+01:00")
	}
	return append(lines, g.pickQuirk("aws_session_token", "aws_security_token"), keys.SessionToken)
}

func (g *generator) configKeys(owner string) settings { return g.keys(owner + "-config") }

func (g *generator) role(owner string) settings {
	lines := settings{"role_arn", awstest.RoleARN(owner + "-role")}
	if g.chance(85) {
		source := g.pick("base", "base", "base", "hop", "hop", "default", owner)
		lines = append(lines, "source_profile", g.profileName[source])
	}
	if len(lines) == 2 && g.chance(80) || g.chance(2) {
		source := g.pick("Environment", "EcsContainer", "Ec2InstanceMetadata")
		lines = append(lines, "credential_source", source)
	}
	for _, option := range []settings{
		{"role_session_name", "dana"}, {"external_id", "ext:1/a=b"}, {"duration_seconds", g.pickQuirk("1800", "1h")},
	} {
		if g.chance(25) {
			lines = append(lines, option...)
		}
	}
	return lines
}

func (g *generator) webIdentity(owner string) settings {
	lines := settings{"web_identity_token_file", g.m.Home + "/jwt", "role_arn", awstest.RoleARN(owner + "-web"), "role_session_name", "web"}
	return lines[:2*[]int{1, 2, 2, 3}[g.IntN(4)]]
}

func (*generator) portal() settings {
	return settings{"sso_start_url", awstest.StartURL, "sso_region", awstest.SSORegion}
}

func (g *generator) sso(owner string) settings {
	lines := settings{"sso_account_id", awstest.Account, "sso_role_name", owner + "-sso"}
	if g.chance(60) {
		lines = append(lines, "sso_session", "corp")
	}
	if len(lines) == 4 || g.chance(20) {
		lines = append(lines, g.portal()...)
	}
	return lines
}

func (g *generator) console(owner string) settings {
	if g.clean { // aws-iam-authenticator's SDK is older than `aws login`.
		return nil
	}
	return settings{"login_session", consoleSession(owner)}
}

func (g *generator) process(owner string) settings {
	keys, file := g.m.keysOf(owner+"-process", g.chance(50)), fmt.Sprint(owner, g.IntN(1000), ".json")
	answer := fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q`, keys.AccessKeyID, keys.SecretAccessKey)
	if keys.SessionToken != "" {
		answer += fmt.Sprintf(`, "SessionToken": %q, "Expiration": %q`, keys.SessionToken, g.time())
	}
	g.files[file] = answer + "}\n"
	return settings{"credential_process", g.pickQuirk("helper", `"`+g.m.Home+`/key tools/helper"`, g.m.Home+`/key\ tools/helper`, "~/bin/helper") +
		" " + file + g.pickQuirk("", " --url https://idp.example/?a=1&b=2", " exec --json 'my team'", ` "a \"b\" \$c" \d ''`, " $HOME ~ *", " # note", " a;b|c")}
}

func (g *generator) time() string {
	return g.pickQuirk("2031-01-02T03:04:00Z", "2031-01-02t03:04:00z", "2031-01-02T03:04:00UTC", "2031-01-02T03:04:00.000+0000",
		"2031-01-02 05:04:00+02:00", "2031-01-02 03:04:00 +0000 UTC", "2031-01-02T04:04+01", "20310102T030400Z",
		"Thu, 02 Jan 2031 03:04:00 GMT", "Thu Jan  2 03:04:00 UTC 2031", "2021-01-01T00:00:00Z")
}

// leftovers are settings that name no source by themselves, as granted, aws-vault and SSO helpers write them.
func (g *generator) leftovers(owner string) settings {
	if g.clean {
		return nil
	}
	return []settings{
		g.portal().with(g.process(owner)),
		append(settings{"granted_sso_start_url", awstest.StartURL, "granted_sso_role_name", "x", "common_fate_generated_from", "aws-sso"}, g.process(owner)...),
		{"sso_session", "corp"},
		{"source_profile", g.profileName["base"]},
		{"include_profile", "base", "mfa_process", "op item get aws --otp"},
		{"credential_source", "Environment"},
		{"s3", "\n    max_concurrent_requests = 20\n    aws_access_key_id = nested"},
	}[g.IntN(7)]
}

func (g *generator) heading(owner string) string {
	name := g.profileName[owner]
	switch {
	case owner == "default":
		return "default"
	case strings.Contains(name, " ") || g.quirk(15):
		return fmt.Sprintf(g.pick(`profile "%s"`, "profile '%s'"), name)
	case g.quirk(3):
		return g.pick(name, " profile "+name)
	}
	return fmt.Sprintf(g.pickQuirk("profile %s", "profile  %s", "profile\t%s ", "profile %s"), name)
}

func (g *generator) section(heading string, lines settings) string {
	indent, separator := g.pickQuirk("", "  ", "\t", ""), g.pickQuirk(" = ", "=", ": ", "   = ")
	text := "[" + heading + "]" + g.pickQuirk("", "", " # note", " ; note") + "\n"
	for pair := range slices.Chunk(lines, 2) {
		name, value := pair[0], pair[1]
		if g.quirk(1) { // The Go SDK would leave these out of the value.
			value = g.pick(`"`+value+`"`, value+" # note", value+" ; note")
		}
		if g.quirk(4) {
			name = strings.ToUpper(name)
		}
		if g.quirk(1) {
			text += " " // A ragged line, which continues the one above.
		}
		text += indent + name + separator + value + g.pickQuirk("\n", "\n", " \n", "\n\n", "\n# aws_access_key_id = old\n", "\n   ; role_arn = old\n")
	}
	return text
}

func (g *generator) save(path, variable string, sections []string) {
	if g.quirk(6) {
		sections = append(sections, g.oddSection(sections))
	}
	g.Shuffle(len(sections), func(i, j int) { sections[i], sections[j] = sections[j], sections[i] })
	text := strings.Join(sections, g.pick("", "\n"))
	if g.quirk(10) {
		text = "  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	if g.quirk(10) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if g.quirk(10) {
		path = "work/" + path
		g.env = append(g.env, variable+"="+g.pick("~/", "$HOME/", "${HOME}/", "")+path)
	}
	g.files[path] = text
}

// oddSection returns a section that nobody uses. The AWS CLI refuses the whole file for most of them, but not for all.
func (g *generator) oddSection(others []string) string {
	return g.pick(append([]string{
		"[unused]\nregion = a\nREGION = a\n", "[unused]\nnot a setting\n", "[unused\nregion = a\n", "unused]\n", "[]\n", "[unused]\n= a\n",
		"[unused]\ns3 =\n   not a setting\n", "[unused]\n\ufeff[joined]\n", "[DEFAULT]\noutput = a\n[DEFAULT]\noutput = a\n", "// note\n",
		"[DEFAULT]\nnote = a\n[DEFAULT]\nremark = a\n", "[unused]\nnote = a\n   not a setting\n", "[unused]\n[odd = a\n", "[profile 'unused]\n", "[]]\n",
	}, others...)...)
}

// chooseProfile names the profile p, or leaves the default one in use.
func (g *generator) chooseProfile() {
	if g.chance(20) {
		return
	}
	ways := []func(name string){
		func(name string) { g.flags = append(g.flags, "--profile", name) },
		func(name string) { g.env = append(g.env, "AWS_PROFILE="+name) },
		func(name string) { g.env = append(g.env, "AWS_DEFAULT_PROFILE="+name) },
	}
	way := []int{0, 0, 1, 1, 2}[g.IntN(5)]
	if g.clean { // aws-iam-authenticator has no --profile.
		way = max(way, 1)
	}
	ways[way](g.profileName["p"])
	if way < 2 && g.chance(20) {
		ways[way+1](g.profileName["other"])
	}
}

// surroundings adds what a shell, a pod or an instance has.
func (g *generator) surroundings() {
	if g.chance(20) {
		keys := g.m.keysOf(exported+"-keys", g.chance(50))
		spelling := g.pick("", "", "", "short", g.pickQuirk("", "security", "half", "empty", "expiry"))
		text := strings.Join(keys.Env(), "\n")
		g.env = append(g.env, strings.Split(cmp.Or(map[string]string{
			"short":    strings.NewReplacer("ACCESS_KEY_ID", "ACCESS_KEY", "SECRET_ACCESS", "SECRET").Replace(text),
			"security": strings.Replace(text, "SESSION", "SECURITY", 1),
			"half":     keys.Env()[g.IntN(2)],
			"empty":    "AWS_ACCESS_KEY_ID=\nAWS_SECRET_ACCESS_KEY=",
			"expiry":   text + "\nAWS_CREDENTIAL_EXPIRATION=" + g.time(),
		}[spelling], text), "\n")...)
	}
	if g.chance(20) {
		pod := []string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + g.m.Home + "/jwt", "AWS_ROLE_ARN=" + awstest.RoleARN(exported+"-web"), "AWS_ROLE_SESSION_NAME=pod"}
		g.env = append(g.env, slices.DeleteFunc(pod, func(string) bool { return g.quirk(20) })...)
	}
	if g.chance(50) {
		g.env = append(g.env, g.m.container...)
	}
	if g.chance(60) || g.clean { // aws-iam-authenticator ignores the off switch.
		g.env = append(g.env, "AWS_EC2_METADATA_DISABLED=false")
	}
	if g.quirk(5) {
		g.files[".boto"] = g.section("Credentials", g.keys(ambient+"-boto"))
	}
	if g.quirk(3) {
		keys := g.m.keysOf(ambient+"-tools", false)
		g.files["ec2-keys"] = "AWSAccessKeyId=" + keys.AccessKeyID + "\nAWSSecretKey=" + keys.SecretAccessKey + "\n"
		g.env = append(g.env, "AWS_CREDENTIAL_FILE=~/ec2-keys")
	}
	if g.quirk(15) {
		g.flags = append(g.flags, "--role-arn", awstest.RoleARN("hop-role"))
	}
	if !slices.Contains(g.flags, "--profile") && g.quirk(10) { // as from an empty Terraform variable
		g.flags = append(g.flags, "--profile=")
	}
	if g.quirk(15) {
		g.flags = append(g.flags, g.pick("--no-cli-pager", "--color=off", "--no-paginate", "--cli-read-timeout=5"))
	}
}
