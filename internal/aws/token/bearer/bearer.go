// Package bearer reads the text of an EKS token. It is pure, and so links no AWS client.
package bearer

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"time"
)

const (
	// Prefix starts every EKS token. The rest is a presigned STS URL in unpadded base64url.
	Prefix = "k8s-aws-v1."
	// Lifetime is how long a cluster accepts a token after signing, whatever its X-Amz-Expires says.
	Lifetime = 15 * time.Minute
	// MaxBytes is the longest token that a cluster reads.
	MaxBytes = 4096
)

// Claims is what a token says of its own signing. None of it is verified, and none of it is secret.
type Claims struct {
	// Host is the STS host that the cluster asks about the token.
	Host        string
	Region      string
	AccessKeyID string
	SignedAt    time.Time
}

// Expires is when a cluster stops accepting the token, if its credentials have not ended before.
func (c Claims) Expires() time.Time { return c.SignedAt.Add(Lifetime) }

var errDamagedToken = errors.New("a damaged EKS token")

// PresignedURL returns the request that an EKS token stands for, which is as secret as the token.
// Its errors never quote the token.
func PresignedURL(token string) (*url.URL, error) {
	encoded, ok := strings.CutPrefix(token, Prefix)
	if !ok {
		return nil, errors.New("not an EKS token")
	}
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, errDamagedToken
	}
	presigned, err := url.Parse(string(decoded))
	if err != nil {
		return nil, errDamagedToken
	}
	return presigned, nil
}

// Read reads the claims of an EKS token. Its errors never quote the token.
func Read(token string) (Claims, error) {
	presigned, err := PresignedURL(token)
	if err != nil {
		return Claims{}, err
	}
	query := presigned.Query()
	signedAt, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil {
		return Claims{}, errDamagedToken
	}
	claims := Claims{Host: presigned.Host, SignedAt: signedAt}
	// The scope is key/date/region/service/aws4_request.
	if scope := strings.Split(query.Get("X-Amz-Credential"), "/"); len(scope) == 5 {
		claims.AccessKeyID, claims.Region = scope[0], scope[2]
	}
	return claims, nil
}
