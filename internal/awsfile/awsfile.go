// Package awsfile lets the AWS SDK read ~/.aws/config and ~/.aws/credentials however an editor saved them.
//
// The SDK skips a file that it cannot open and any line that it does not understand. After a byte order mark or a
// broken heading it would so sign as another profile, or as the machine. Here such a file is mended or refused.
package awsfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Files is the pair of shared files. Either may be missing.
type Files struct {
	Config, Credentials File
}

// File is one shared file.
type File struct {
	Path string
	text string
	// mended is the text to give the SDK in place of the file's, or "" if it can read the file as it is.
	mended  string
	secrets secrets
}

// Read checks the two files. An empty path means the usual one.
func Read(configPath, credentialsPath string) (Files, error) {
	configFile, err := read(expandHome(cmp.Or(configPath, config.DefaultSharedConfigFilename())))
	if err != nil {
		return Files{}, err
	}
	credentialsFile, err := read(expandHome(cmp.Or(credentialsPath, config.DefaultSharedCredentialsFilename())))
	return Files{configFile, credentialsFile}, err
}

// expandHome does what the AWS CLI does for a path in a kubeconfig's env, which no shell has seen.
func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

func read(path string) (File, error) {
	file := File{Path: path}
	data, err := os.ReadFile(path)
	if err != nil {
		// In a container, HOME is often a folder that the user cannot even enter.
		if _, err := os.Stat(path); err != nil {
			return file, nil
		}
		return file, problem.WithHint(fmt.Errorf("reading the AWS settings: %w", err),
			"make it a file that you can read, or name another in AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE")
	}
	text, err := mend(data)
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	if file.text = text; text != string(data) {
		file.mended, file.secrets = mask(text)
	}
	return file, nil
}

// Profile returns the named profile, with the ones that it draws on. The name "" means the default profile, and
// gives the zero value if there is none.
func (f Files) Profile(ctx context.Context, name string) (config.SharedConfig, error) {
	wanted := cmp.Or(name, config.DefaultSharedConfigProfile)
	var profile config.SharedConfig
	err := f.withPaths(func(configPath, credentialsPath []string) (err error) {
		profile, err = config.LoadSharedConfigProfile(ctx, wanted, func(o *config.LoadSharedConfigOptions) {
			o.ConfigFiles, o.CredentialsFiles = configPath, credentialsPath
		})
		return err
	})
	missing, isMissing := errors.AsType[config.SharedConfigProfileNotExistError](err)
	_, inChain := errors.AsType[config.SharedConfigAssumeRoleError](err)
	switch {
	case err == nil:
		for p := &profile; p != nil; p = p.Source {
			f.Config.secrets.restore(p)
			f.Credentials.secrets.restore(p)
		}
		return profile, nil
	case isMissing && !inChain && name == "":
		return config.SharedConfig{}, nil
	case isMissing:
		return profile, problem.WithHint(fmt.Errorf("there is no AWS profile %q in %s or %s", missing.Profile, f.Config.Path, f.Credentials.Path),
			"check the name in --profile, AWS_PROFILE or source_profile; in the config file its heading is [profile %s]", missing.Profile)
	case problem.Hint(err) != "":
		return profile, err
	}
	return profile, problem.New(fmt.Sprintf("AWS profile %q cannot be used: %s", wanted, strings.Join(strings.Fields(err.Error()), " ")),
		fmt.Sprintf("correct it in %s or %s", f.Config.Path, f.Credentials.Path))
}

// LoadConfig is the SDK's LoadDefaultConfig on these files. The options must supply the credentials.
func (f Files) LoadConfig(ctx context.Context, options ...func(*config.LoadOptions) error) (cfg aws.Config, err error) {
	err = f.withPaths(func(configPath, credentialsPath []string) (err error) {
		cfg, err = config.LoadDefaultConfig(ctx,
			append(options, config.WithSharedConfigFiles(configPath), config.WithSharedCredentialsFiles(credentialsPath))...)
		return err
	})
	return cfg, err
}

// withPaths calls use with paths that the SDK can read. It reads nothing but files, so mended text goes to it through
// a temporary copy.
func (f Files) withPaths(use func(configPath, credentialsPath []string) error) error {
	paths := []string{f.Config.Path, f.Credentials.Path}
	for i, file := range []File{f.Config, f.Credentials} {
		if file.mended == "" {
			continue
		}
		mended, err := os.CreateTemp("", "eksauth-*")
		if err == nil {
			defer func() { _ = os.Remove(mended.Name()) }()
			paths[i] = mended.Name()
			_, err = mended.WriteString(file.mended)
			err = errors.Join(err, mended.Close())
		}
		if err != nil {
			return problem.WithHint(fmt.Errorf("%s is not plain UTF-8, and converting it failed: %w", file.Path, err),
				"save it as UTF-8 with no byte order mark")
		}
	}
	return use(paths[:1], paths[1:])
}
