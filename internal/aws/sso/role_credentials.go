package sso

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sso"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const checkSettings = "check sso_start_url and sso_region"

// RoleCredentials trades an access token for a session of a role.
func (p Portal) RoleCredentials(ctx context.Context, token, account, role string) (aws.Credentials, error) {
	client, err := p.portalClient(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	out, err := withNewestToken(p, token, func(token string) (*sso.GetRoleCredentialsOutput, error) {
		return client.GetRoleCredentials(ctx, &sso.GetRoleCredentialsInput{AccessToken: &token, AccountId: &account, RoleName: &role})
	})
	if err == nil && (out.RoleCredentials == nil || aws.ToString(out.RoleCredentials.AccessKeyId) == "") {
		err = awscall.ErrEmptyAnswer
	}
	if err != nil {
		doing, hint := "%s could not get role %s in account %s", "check the account and the role's name against "+p.StartURL
		if awscall.Code(err) == "ForbiddenException" {
			if err := p.checkIssuer(); err != nil { // Another portal's refusal says nothing of this one's roles.
				return aws.Credentials{}, err
			}
			err = problem.WithCause(err, problem.SSORoleRefused)
			doing, hint = "%s may not use role %s in account %s", hint+"; if it shows both, ask your administrator whether the account is closed"
		}
		return aws.Credentials{}, p.explain(err, fmt.Sprintf(doing, p, role, account), hint)
	}
	c := out.RoleCredentials
	return aws.Credentials{
		AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey), SessionToken: aws.ToString(c.SessionToken),
		AccountID: account, CanExpire: true, Expires: time.UnixMilli(c.Expiration),
	}, nil
}

// withNewestToken makes a call that carries an access token. If the portal refuses the token and the file now holds
// another, as when the AWS CLI has just renewed the login, it makes the call again with that one.
func withNewestToken[T any](p Portal, token string, call func(token string) (T, error)) (T, error) {
	out, err := call(token)
	if awscall.Code(err) != "UnauthorizedException" {
		return out, err
	}
	if newest, _ := p.StoredToken(); newest != "" && newest != token && p.checkIssuer() == nil {
		return call(newest)
	}
	return out, err
}

// explain is for the failure of a call that carries the access token.
func (p Portal) explain(err error, doing, hint string) error {
	if awscall.Code(err) == "UnauthorizedException" {
		return p.ended("%s has expired or was ended at AWS", p)
	}
	return problem.WithCause(awscall.Explain(err, doing, hint), problem.BadCredentials)
}
