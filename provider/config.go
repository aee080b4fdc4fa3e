package provider

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// userConfig is the provider's configuration. Only the region ever reaches a kubeconfig.
type userConfig struct {
	Region    string `json:"region"`
	Profile   string `json:"profile"`
	AccessKey string `json:"accessKey"`
	SecretKey string `json:"secretKey"`
	Token     string `json:"token"`
}

// providerConfig adds the keys that are the engine's, which are neither refused nor compared.
type providerConfig struct {
	userConfig
	Version           any `json:"version"`
	PluginDownloadURL any `json:"pluginDownloadURL"`
}

func checkConfig(config values[providerConfig]) (values[providerConfig], problem.Fields) {
	for _, name := range []string{"accessKey", "secretKey", "token"} {
		if config.text(name) != "" {
			config = config.withSecret(name)
		}
	}
	var faults problem.Fields
	if config.V.Region != "" {
		faults.AddError("region", awsname.CheckRegion(config.V.Region))
	}
	faults.AddError("profile", awsname.CheckProfile(config.V.Profile))
	// Half a set of keys must not fall through to whatever else the machine has.
	if config.given("accessKey") || config.given("secretKey") || config.given("token") {
		for _, name := range []string{"accessKey", "secretKey"} {
			if !config.given(name) {
				faults.Add(name, "is missing from the provider's keys", "give both accessKey and secretKey, or none of the keys")
			}
		}
	}
	return config, config.faults(faults)
}
