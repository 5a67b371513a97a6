version: "2"

run:
  build-tags: [e2e, release, templates]
  timeout: 30m

linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, predeclared, unparam]
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
  exclusions:
    presets: [std-error-handling]
    rules:
      # With a warm cache staticcheck may miss this use, and a nolint directive would then count as unused.
      - path: internal/cluster/controller/composite/engine\.go
        text: "SA1019: .*GetEventRecorderFor"

formatters:
  enable: [gofmt]
