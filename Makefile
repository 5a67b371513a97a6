GO ?= go
GOLANGCI_LINT ?= golangci-lint
# For example: make test TESTFLAGS=-race
TESTFLAGS ?=

.PHONY: build test lint fuzz bench

build:
	CGO_ENABLED=0 $(GO) build -o bin/ ./cmd/fnpipe

test:
	$(GO) test $(TESTFLAGS) ./...

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

# For example: make fuzz FUZZ=Path FUZZTIME=10s
fuzz:
	GO=$(GO) hack/fuzz

# SUITES picks some suites. KPT, KUSTOMIZE and CROSSPLANE name peers to time as well.
bench: build
	CGO_ENABLED=0 $(GO) build -o bin/ ./internal/bench ./internal/bench/yamlbaseline
	bin/bench bin $(SUITES)

include hack/cluster.mk
include hack/deploy.mk
include hack/release.mk
include hack/templates.mk
