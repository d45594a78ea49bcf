package dev

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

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
	return replaceFile(path, []byte(lines.String()))
}

// replaceFile renames the file into place, because scripts take the presence of an env file to mean "ready".
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	partial := path + ".partial"
	if err := os.WriteFile(partial, content, 0o600); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return nil
}
