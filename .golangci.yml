version: "2"
linters:
  default: standard
  enable: [errorlint, forbidigo, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Commands check their writer once, when they flush it.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      forbid:
        - pattern: ^rapid\.(Make)?Check$
          msg: use seeded.Check, which draws the same cases on every run
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
