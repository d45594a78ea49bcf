package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ToFile is [Run] to the file at path. It replaces an existing file only when the export is complete.
func ToFile(ctx context.Context, path string, source Source, options Options) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write to %s: it is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", path, err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	err = Run(ctx, file, source, options)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
