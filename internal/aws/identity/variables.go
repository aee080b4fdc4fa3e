package identity

import (
	"maps"
	"strings"
)

// Variable is an environment variable that has a say in who signs.
type Variable string

// The variables that have a say in who signs. Each has a row in the table below.
const (
	Profile        Variable = "AWS_PROFILE"
	DefaultProfile Variable = "AWS_DEFAULT_PROFILE"

	AccessKeyID     Variable = "AWS_ACCESS_KEY_ID"
	SecretAccessKey Variable = "AWS_SECRET_ACCESS_KEY"
	SessionToken    Variable = "AWS_SESSION_TOKEN"
	SecurityToken   Variable = "AWS_SECURITY_TOKEN"
	ShortAccessKey  Variable = "AWS_ACCESS_KEY"
	ShortSecretKey  Variable = "AWS_SECRET_KEY"
	KeysExpiration  Variable = "AWS_CREDENTIAL_EXPIRATION"

	WebIdentityTokenFile Variable = "AWS_WEB_IDENTITY_TOKEN_FILE"
	WebIdentityRole      Variable = "AWS_ROLE_ARN"
	WebIdentitySession   Variable = "AWS_ROLE_SESSION_NAME"

	ConfigFile         Variable = "AWS_CONFIG_FILE"
	CredentialsFile    Variable = "AWS_SHARED_CREDENTIALS_FILE"
	ConsoleLoginFolder Variable = "AWS_LOGIN_CACHE_DIRECTORY"
	Home               Variable = "HOME"
	WindowsHome        Variable = "USERPROFILE"

	EC2ToolsFile       Variable = "AWS_CREDENTIAL_FILE"
	BotoFile           Variable = "BOTO_CONFIG"
	ContainerPath      Variable = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
	ContainerURL       Variable = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
	ContainerToken     Variable = "AWS_CONTAINER_AUTHORIZATION_TOKEN"
	ContainerTokenFile Variable = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"
	MetadataEndpoint   Variable = "AWS_EC2_METADATA_SERVICE_ENDPOINT"
)

// Effect is the way in which a variable has a say in who signs.
type Effect int

const (
	// NoEffect is for every variable that is not in the table.
	NoEffect Effect = iota
	// NamesProfile chooses the profile, unless a flag does.
	NamesProfile
	// HoldsKeys is part of a set of keys, which beat a profile that no flag names.
	HoldsKeys
	// NamesWebIdentity is part of a web identity, such as a pod or a CI job has.
	NamesWebIdentity
	// LocatesFiles says where profiles and logins are read from.
	LocatesFiles
	// NamesFallback leads to the credentials that sign when the profile has none, such as a container's.
	NamesFallback
)

type variableRow struct {
	name   Variable
	effect Effect
	// onlyDetails marks a variable that cannot lead to another account, since it only adds to what others have chosen.
	onlyDetails bool
	// onlyCLI and onlySDK mark one that the other set of rules never reads.
	onlyCLI, onlySDK bool
}

// variables is the one list. A Signer keeps no other variable, and the code that finds credentials reads these through
// a Signer. So a variable that is missing here cannot change who signs.
var variables = [...]variableRow{
	{name: Profile, effect: NamesProfile},
	{name: DefaultProfile, effect: NamesProfile},
	{name: AccessKeyID, effect: HoldsKeys},
	{name: SecretAccessKey, effect: HoldsKeys},
	{name: SessionToken, effect: HoldsKeys},
	{name: SecurityToken, effect: HoldsKeys, onlyDetails: true},
	{name: ShortAccessKey, effect: HoldsKeys, onlySDK: true},
	{name: ShortSecretKey, effect: HoldsKeys, onlySDK: true},
	{name: KeysExpiration, effect: HoldsKeys, onlyDetails: true},
	{name: WebIdentityTokenFile, effect: NamesWebIdentity},
	{name: WebIdentityRole, effect: NamesWebIdentity},
	{name: WebIdentitySession, effect: NamesWebIdentity, onlyDetails: true},
	{name: ConfigFile, effect: LocatesFiles},
	{name: CredentialsFile, effect: LocatesFiles},
	{name: ConsoleLoginFolder, effect: LocatesFiles, onlyDetails: true},
	{name: Home, effect: LocatesFiles},
	{name: WindowsHome, effect: LocatesFiles},
	{name: EC2ToolsFile, effect: NamesFallback, onlyCLI: true},
	{name: BotoFile, effect: NamesFallback, onlyCLI: true},
	{name: ContainerPath, effect: NamesFallback},
	{name: ContainerURL, effect: NamesFallback},
	{name: ContainerToken, effect: NamesFallback},
	{name: ContainerTokenFile, effect: NamesFallback},
	{name: MetadataEndpoint, effect: NamesFallback},
}

// Variables lists every variable that has a say in who signs.
func Variables() (names []Variable) {
	for _, row := range variables {
		names = append(names, row.name)
	}
	return names
}

// EffectOf returns how the named variable has a say in who signs. It ignores letter case, as Windows does.
func EffectOf(name string) Effect { return rowOf(name).effect }

// FileVariablesIn returns those of an exec block's variables that say where the AWS files are.
func FileVariablesIn(env map[string]string) map[string]string {
	files := maps.Clone(env)
	maps.DeleteFunc(files, func(name, _ string) bool { return EffectOf(name) != LocatesFiles })
	return files
}

func rowOf(name string) variableRow {
	for _, row := range variables {
		if strings.EqualFold(name, string(row.name)) {
			return row
		}
	}
	return variableRow{}
}
