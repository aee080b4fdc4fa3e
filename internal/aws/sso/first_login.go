package sso

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/configfile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ParseStartURL reads the address of a portal as a person typed or pasted it.
func ParseStartURL(text string) (string, error) {
	const example = "give the address of your AWS access portal, such as https://example.awsapps.com/start"
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") && !strings.Contains(text, ".") {
		return "", problem.New(fmt.Sprintf("%q is not a web address", text), example+"; for the name of a session, use --sso-session")
	} else if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.User != nil || !ascii.IsVisible(text):
		return "", problem.New("the portal's address is not a plain web address", example)
	case address.Scheme != "https":
		return "", problem.New("the portal's address does not start with https://", example)
	case isAWSPortal(address):
		return NormalStartURL(text), nil
	}
	return text, nil // A company's own address may need its query.
}

// FindSession takes a portal that a person gave by its address, perhaps with no Session or Region, and returns it as
// the config file has it. If the file lacks it, isNew is set, and AddSession can add it once the login has succeeded.
func (p Portal) FindSession(ctx context.Context, files awsprofile.Files) (found Portal, isNew bool, err error) {
	if _, err := configfile.Plan(files); err != nil {
		return p, false, err
	}
	if p.sessionIn(files) == "" {
		issuer, err := p.issuer(ctx)
		if err != nil {
			return p, false, err
		}
		region := regionInHost(issuer)
		if region != "" && p.Region != "" && region != p.Region {
			return p, false, problem.New(fmt.Sprintf("the portal at %s is in %s, and not in %s", issuer, region, p.Region), "leave out --sso-region")
		}
		// AWS's own address is the one to write down, since older AWS CLIs follow no redirect.
		p.StartURL, p.Region = issuer.String(), cmp.Or(p.Region, region)
	}
	if name := p.sessionIn(files); name != "" {
		p.Session = name
		return p, false, nil
	}
	if p.Region == "" {
		return p, false, problem.WithCause(problem.New("the portal's region is not known",
			"add --sso-region; the portal shows it as \"SSO Region\" under \"Access keys\", and it need not be the region of your clusters"), problem.WrongUsage)
	}
	if p.Session == "" {
		p.Session = freeSessionName(p.StartURL, files)
	}
	plan, err := configfile.Plan(files, p.section())
	if err != nil {
		return p, false, err
	} else if len(plan.Skipped) > 0 {
		return p, false, problem.WithHint(plan.Skipped[0], "give --sso-session another name, made of letters, digits and hyphens")
	}
	return p, true, configfile.CheckWritable(files.Config.Path)
}

// AddSession appends the portal's [sso-session] section to the config file.
func (p Portal) AddSession(ctx context.Context, files awsprofile.Files) error {
	result, err := configfile.Add(ctx, files, p.section())
	if err == nil && len(result.Skipped) > 0 {
		return result.Skipped[0]
	}
	return err
}

func (p Portal) section() configfile.Section {
	return configfile.Session(p.Session, p.StartURL, p.Region)
}

// sessionIn returns the name of the first session that agrees with all that is known of the portal, or "".
func (p Portal) sessionIn(files awsprofile.Files) string {
	for _, name := range files.SSOSessionNames() {
		settings, _ := files.SSOSession(name) // One with a fault is of no use.
		region := settings.Text("sso_region")
		if SamePortal(settings.Text("sso_start_url"), p.StartURL) && cmp.Or(p.Session, name) == name && region != "" && cmp.Or(p.Region, region) == region {
			return name
		}
	}
	return ""
}

// freeSessionName names a session after its portal: "example" for https://example.awsapps.com/start. Teammates then
// get the same name, and can share commands and kubeconfigs.
func freeSessionName(startURL string, files awsprofile.Files) string {
	host, page, _ := strings.Cut(strings.TrimPrefix(startURL, "https://"), "/")
	base, _, _ := strings.Cut(host, ".")
	if base == "start" || base == "identitycenter" { // All portals share these hosts, and differ in the path.
		base = path.Base(page)
	}
	if !ascii.MadeOf(base, ascii.Alphanumeric+"-") {
		base = "sso"
	}
	name, taken := base, files.SSOSessionNames()
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
