package sso_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
)

func TestParseStartURL(t *testing.T) {
	for _, typed := range []string{
		awstest.StartURL, " " + awstest.StartURL + "/\r\n", awstest.StartURL + "/#/?tab=accounts", awstest.StartURL + "#/",
		"example.awsapps.com/start", "HTTPS://Example.awsapps.com:443/start",
	} {
		address, err := sso.ParseStartURL(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, awstest.StartURL, address, typed)
	}
	for _, typed := range []string{"", "work", "http://example.awsapps.com/start", "https://", "https://me:hunter2@example.com", "https://a.com/x\n[default]", "“https://a.com”"} {
		_, err := sso.ParseStartURL(typed)
		require.Error(t, err, typed)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestFindSession(t *testing.T) {
	const regional = "https://ssoins-1.portal.eu-west-2.app.aws"
	type portal struct{ session, startURL, region string }
	example := portal{"example", awstest.StartURL, awstest.SSORegion}
	other := "[sso-session example]\nsso_start_url = https://other.awsapps.com/start\nsso_region = us-east-1\n"
	for name, test := range map[string]struct {
		config      string
		given, want portal
		isNew       bool
		fault       string
	}{
		"no file":              {given: portal{"", awstest.StartURL, "us-east-1"}, want: example, isNew: true},
		"a name is given":      {given: portal{"work", awstest.StartURL, "us-east-1"}, want: portal{"work", awstest.StartURL, "us-east-1"}, isNew: true},
		"the file has it":      {config: awstest.SSOSessionINI("work"), given: portal{"", awstest.StartURL, ""}, want: portal{"work", awstest.StartURL, ""}},
		"its name is taken":    {config: other, given: portal{"", awstest.StartURL, "us-east-1"}, want: portal{"example-2", awstest.StartURL, "us-east-1"}, isNew: true},
		"the given is taken":   {config: other, given: example, fault: "is there already, and its sso_start_url is not"},
		"a name is not text":   {given: portal{"a]\n[default", awstest.StartURL, "us-east-1"}, fault: "cannot be written"},
		"no region":            {given: portal{"", awstest.StartURL, ""}, fault: "region is not known"},
		"a region in the host": {given: portal{"", regional, ""}, want: portal{"ssoins-1", regional, "eu-west-2"}, isNew: true},
		"against that region":  {given: portal{"", regional, "us-east-1"}, fault: "is in eu-west-2"},
		"a shared host": {
			given: portal{"", "https://start.us-gov-home.awsapps.com/directory/acme", "us-gov-west-1"},
			want:  portal{"acme", "https://start.us-gov-home.awsapps.com/directory/acme", "us-gov-west-1"}, isNew: true,
		},
		"a company's address":       {given: portal{"", "https://aws.example.com", "us-east-1"}, want: example, isNew: true},
		"by two redirects":          {given: portal{"", "https://short.example.com/x", "us-east-1"}, want: example, isNew: true},
		"to a portal in the file":   {config: awstest.SSOSessionINI("work"), given: portal{"", "https://aws.example.com", ""}, want: portal{"work", awstest.StartURL, ""}},
		"with no redirect":          {given: portal{"", "https://www.example.com", "us-east-1"}, fault: "does not redirect to one (HTTP 200)"},
		"that only looks like ours": {given: portal{"", "https://notawsapps.com/start", "us-east-1"}, fault: "is not an AWS access portal"},
		"in a loop":                 {given: portal{"", "https://loop.example.com", "us-east-1"}, fault: "too many times"},
		"to plain HTTP":             {given: portal{"", "https://plain.example.com", "us-east-1"}, fault: "does not start with https://"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				w.answerWith(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
					if target := map[string]string{
						"aws.example.com": awstest.StartURL + "/#/?tab=accounts", "short.example.com": "https://aws.example.com/",
						"loop.example.com": "/again", "plain.example.com": "http://example.awsapps.com/start",
					}[r.Host]; target != "" {
						http.Redirect(out, r, target, http.StatusTemporaryRedirect)
					}
				}))
				path := filepath.Join(w.portal.Home, "config")
				if test.config != "" {
					require.NoError(t, os.WriteFile(path, []byte(test.config), 0o600))
				}
				files, err := awsprofile.Read(path, "")
				require.NoError(t, err)
				p := w.portal
				p.Session, p.StartURL, p.Region = test.given.session, test.given.startURL, test.given.region
				p, isNew, err := p.FindSession(t.Context(), files)
				if test.fault != "" {
					require.ErrorContains(t, err, test.fault)
					return
				}
				require.NoError(t, err)
				assert.Equal(t, test.want, portal{p.Session, p.StartURL, p.Region})
				assert.Equal(t, test.isNew, isNew)
			})
		})
	}
}
