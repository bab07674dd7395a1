// Package docs holds the manual, so that the program can print its pages.
package docs

import (
	"embed"
	"io/fs"
)

//go:embed *.md
var pages embed.FS

// Pages returns a Markdown file for each.
func Pages() fs.FS { return pages }
