package main

import (
	"runtime/debug"
	"strings"
)

// version is the module's version and the commit that Go recorded in the binary, and Go's own version.
func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	parts := []string{build.Main.Version}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			parts = append(parts, "commit "+setting.Value)
		}
	}
	return strings.Join(append(parts, build.GoVersion), ", ")
}
