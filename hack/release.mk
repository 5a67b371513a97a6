# Targets that make and try a release. The Makefile includes this file.

.PHONY: dist test-release

VERSION ?= $(shell git describe --tags --match 'v*' --always --dirty)
DIST ?= dist
DIST_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64

dist:
	$(GO) run ./hack/dist -o '$(DIST)' -version '$(VERSION)' -platforms '$(DIST_PLATFORMS)'

# This tries the last commit, not the working tree, with "go install".
test-release:
	$(GO) test -tags release -count 1 ./test/release
