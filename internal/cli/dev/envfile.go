package dev

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// writeEnvFile renames the file into place, because scripts take its presence to mean "ready".
func writeEnvFile(path string, env []string) error {
	plain := regexp.MustCompile(`^[\w./:-]+$`)
	var lines strings.Builder
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !plain.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		lines.WriteString("export " + name + "=" + value + "\n")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	partial := path + ".partial"
	if err := os.WriteFile(partial, []byte(lines.String()), 0o600); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return nil
}
