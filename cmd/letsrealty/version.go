package main

import (
	"runtime/debug"
	"strings"
)

// version describes the build: the module's version, the commit if Go recorded it, and the version of Go.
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
