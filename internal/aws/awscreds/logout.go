package awscreds

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// ForgetLogin removes the sessions that came of an SSO login, or may have, from our cache and from the AWS CLI's. Call
// it after the login itself was removed. opts lead to the config file.
func ForgetLogin(opts Options, login sso.Portal) error {
	_, err := removeFromCache(func(dir cacheDir, key cacheKey) bool { return dir.read(key).mayComeOf(login) })
	return cmp.Or(err, removeAWSCLISessions(loginUsers(opts), login))
}

// removeAWSCLISessions goes by the profiles, since the AWS CLI's files do not say which login they came from. An SSO
// session that no profile explains may be from another config file for this portal, and so is removed, unless the
// login of this name is known to be another portal's.
func removeAWSCLISessions(users []loginUser, login sso.Portal) error {
	var assumedRoles []string
	isOfLogin := map[string]bool{} // By the file's name.
	for _, user := range users {
		same := user.portal.Name() == login.Name()
		if !user.Has("role_arn") {
			isOfLogin[user.awsCLICacheFile()] = same
		} else if same {
			assumedRoles = append(assumedRoles, user.Text("role_arn"))
		}
	}
	removeUnexplained := login.OtherPortal() == ""

	folder := filepath.Join(login.Home, ".aws", "cli", "cache")
	files, _ := os.ReadDir(folder) // What we cannot read, the AWS CLI cannot use.
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		isSSO, assumed := readAWSCLISession(path)
		ofLogin, explained := isOfLogin[file.Name()]
		wasAssumed := slices.ContainsFunc(assumedRoles, func(role string) bool { return awsname.IsSessionOf(assumed, role) })
		if !ofLogin && !wasAssumed && (!isSSO || explained || !removeUnexplained) {
			continue
		}
		if err := privatefile.Remove(path); err != nil {
			return problem.WithHint(fmt.Errorf("logging out: %w", err), "remove that file by hand")
		}
	}
	return nil
}

// readAWSCLISession says whether a file of the AWS CLI's cache holds an SSO role's session, or whose assumed session it holds.
func readAWSCLISession(path string) (isSSO bool, assumed arn.ARN) {
	var session struct {
		ProviderType    string
		AssumedRoleUser struct{ Arn string }
	}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &session) != nil {
		return false, arn.ARN{}
	}
	assumed, _ = arn.Parse(session.AssumedRoleUser.Arn) // An SSO role's session has none.
	return session.ProviderType == "sso", assumed
}

// awsCLICacheFile is the name under which the AWS CLI caches the session of an SSO profile.
func (u loginUser) awsCLICacheFile() string {
	key := map[string]string{"accountId": u.Text("sso_account_id"), "roleName": u.Text("sso_role_name")}
	if u.portal.Session != "" {
		key["sessionName"] = u.portal.Session
	} else {
		key["startUrl"] = u.portal.StartURL
	}
	text, _ := json.Marshal(key) // It holds only strings.
	return fmt.Sprintf("%x.json", sha1.Sum(text))
}
