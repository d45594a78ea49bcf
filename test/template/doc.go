// Package template holds only tests. They check template.yaml and samconfig.toml against the code.
package template
