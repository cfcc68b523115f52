//go:build !unix

package write

import "io/fs"

func ownerOf(fs.FileInfo) *owner { return nil }
