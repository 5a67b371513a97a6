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

formatters:
  enable: [gofmt]
