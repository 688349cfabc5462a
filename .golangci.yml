version: "2"
run:
  build-tags: [namespaces, sandbox, toolchains]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errchkjson
    - errorlint
    - exhaustive
    - forcetypeassert
    - gocognit
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Writes that matter are synced first, and that error is checked.
        - (*os.File).Close
        - (*os.Root).Close
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Listener).Close
        - (net.Conn).Close
        - (*net.conn).Close
        - syscall.Close
        # The command line checks its output once, when it flushes.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # These return a problem that is already in a list, for chaining.
        - (*fleet/internal/diag.List).Add
        - (*fleet/internal/diag.Problem).Hintf
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    modernize:
      # A loop over a few short strings reads better without a builder.
      disable: [stringsbuilder]
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        # The bodies of tests that run on each build take a *testing.T too.
        begin: false
formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    gofumpt:
      module-path: fleet
    goimports:
      local-prefixes: [fleet]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
