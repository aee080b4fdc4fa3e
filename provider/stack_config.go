package provider

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// awsIdentitySettings are the settings by which a stack gives pulumi-aws or pulumi-aws-native an identity.
var awsIdentitySettings = []string{
	"aws:profile", "aws:assumeRoles", "aws:assumeRole", "aws:assumeRoleWithWebIdentity", "aws:accessKey",
	"aws:sharedConfigFiles", "aws:sharedCredentialsFiles", "aws:sharedCredentialsFile",
	"aws-native:profile", "aws-native:assumeRole", "aws-native:accessKey", "aws-native:sharedCredentialsFile",
}

// awsIdentityInConfig says how a stack's configuration gives the AWS provider an identity, or may, in words that follow
// "the stack's configuration". It returns "" if it does not.
//
// The engine gives a plugin only the plugin's own settings. But it starts the plugin in the project's folder, so the
// stack's file can be found. What an ESC environment sets is not in that file.
func awsIdentityInConfig(stack tokens.QName) string {
	project, path, err := workspace.DetectProjectStackPath(stack)
	if errors.Is(err, workspace.ErrProjectNotFound) {
		return ""
	}
	var file *workspace.ProjectStack
	if err == nil {
		file, err = workspace.LoadProjectStack(diag.DefaultSink(io.Discard, io.Discard, diag.FormatOptions{Color: colors.Never}), project, path)
	}
	if err != nil { // The loader's error can quote the file.
		return "cannot be read by eksauth, and may give the AWS provider an identity"
	}
	for _, name := range awsIdentitySettings {
		if isSet(name, project, file) {
			return fmt.Sprintf("sets %s for the AWS provider", name)
		}
	}
	if file.Environment != nil && len(file.Environment.Imports()) > 0 {
		return "imports an ESC environment, which may give the AWS provider an identity"
	}
	return ""
}

// isSet reports whether the stack's file, or else the project's, gives a setting a value that is not empty.
func isSet(name string, project *workspace.Project, file *workspace.ProjectStack) bool {
	empty := []string{"", "[]", "{}", "null", "<nil>", "map[]"}
	if value, inStack := file.Config[config.MustParseKey(name)]; inStack {
		text, _ := value.Value(config.NewBlindingDecrypter())
		return !slices.Contains(empty, text)
	}
	return !slices.Contains(empty, fmt.Sprint(project.Config[name].Value))
}
