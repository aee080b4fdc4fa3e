package fleet

import "github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"

// Deprecated: use info.CheckUsable.
func CheckUsable(info eksapi.Info) error { return info.CheckUsable() }
