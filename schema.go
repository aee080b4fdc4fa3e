// Package eksauth embeds the Pulumi schema, which lives at the root of the repository.
package eksauth

import _ "embed" // for go:embed

// Schema is schema.json, the source of the SDKs and of the reference.
//
//go:embed schema.json
var Schema []byte
