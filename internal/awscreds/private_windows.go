package awscreds

import "io/fs"

// isPrivate cannot tell from a mode on Windows. The cache is under %LocalAppData%, and inherits its access list.
func isPrivate(fs.FileInfo) bool { return true }
