GO ?= go
GOLANGCI_LINT ?= golangci-lint
# For example: make test TESTFLAGS=-count=1
TESTFLAGS ?=
# api is a module of its own.
PACKAGES := ./... ./api/...

.PHONY: build test test-race lint lint-scripts fuzz bench

build:
	CGO_ENABLED=0 $(GO) build -o bin/ ./cmd/fnpipe ./cmd/fnpipe-kcl

test:
	$(GO) test -timeout 30m $(TESTFLAGS) $(PACKAGES)

# The detector needs cgo. The programs that the tests build are static, as released ones are.
test-race:
	CGO_ENABLED=1 $(MAKE) test TESTFLAGS='-race -exec "env CGO_ENABLED=0" $(TESTFLAGS)'

# The linter's cache holds absolute paths, so one shared with another checkout reports that checkout's files.
lint: export GOLANGCI_LINT_CACHE ?= $(abspath bin/lint-cache)
lint:
	$(GO) vet -tags e2e,release,templates $(PACKAGES)
	$(GO) run ./hack/crossvet darwin,windows $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)

lint-scripts:
	ruff check --no-cache .
	mypy --strict --cache-dir=/dev/null hack/*.py
	shellcheck --severity=warning .ci/* hack/e2e-fetch hack/fuzz hack/pin-api hack/testcluster \
		integrations/github-action/check integrations/helm/post-render

# For example: make fuzz FUZZ=Path FUZZTIME=10s
fuzz:
	GO=$(GO) hack/fuzz

# SUITES picks some suites. KPT, KUSTOMIZE and CROSSPLANE name peers to time as well.
bench: build
	CGO_ENABLED=0 $(GO) build -o bin/ ./hack/bench ./hack/bench/yamlbaseline
	bin/bench bin $(SUITES)

include hack/cluster.mk
include hack/deploy.mk
include hack/release.mk
include hack/templates.mk
