version: "2"

run:
  build-tags: [emulator, translator]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        libraries-stand-alone:
          files: ["**/pkg/**", "!$test", "!**/pkg/dynamotest/**", "!**/*guard/*.go", "!**/ginlimit/*.go"]
          list-mode: lax
          allow:
            - letsrealty.io/api/pkg/internal
          deny:
            - pkg: letsrealty.io/api
              desc: a library imports nothing of the application, nor another library
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
      chain-split-dots: false
