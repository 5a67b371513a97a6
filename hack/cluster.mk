# Targets for the parts that run in Kubernetes. The Makefile includes this file.

.PHONY: generate generate-api generate-proto images e2e bench-runner bench-controller

CONTROLLER_TOOLS := v0.23.0
CONTROLLER_GEN := bin/controller-gen-$(CONTROLLER_TOOLS)

# Installing by version keeps the tool's dependencies out of go.mod.
$(CONTROLLER_GEN):
	CGO_ENABLED=0 GOBIN=$(abspath bin) $(GO) install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_TOOLS)
	mv bin/controller-gen $@

generate: generate-api generate-proto

generate-api: $(CONTROLLER_GEN)
	CGO_ENABLED=0 $(CONTROLLER_GEN) object paths=./api/v1alpha1 paths=./api/cluster/...
	CGO_ENABLED=0 $(CONTROLLER_GEN) crd paths=./api/cluster/... output:crd:dir=config/crd
	cd config/crd && { echo resources:; printf -- '- %s\n' fnpipe.dev_*.yaml; } >kustomization.yaml

# This needs protoc, which Debian has as protobuf-compiler.
generate-proto:
	CGO_ENABLED=0 $(GO) build -o bin/ google.golang.org/protobuf/cmd/protoc-gen-go
	protoc --plugin=bin/protoc-gen-go --go_out=paths=source_relative:. internal/run/runnerapi/*.proto

# For example: make images REGISTRY=localhost:5001 PLATFORMS=linux/arm64 IMAGEFLAGS=-base=IMAGE
TAG ?= latest
PLATFORMS ?= linux/amd64,linux/arm64
images:
	CGO_ENABLED=0 $(GO) run ./hack/images -registry '$(REGISTRY)' -tag '$(TAG)' -platforms '$(PLATFORMS)' $(IMAGEFLAGS)

# These need KUBECONFIG, and a REGISTRY (plain HTTP) that this machine and the
# cluster's nodes and pods reach by the same name.
E2E ?= ./test/e2e/...
e2e:
	CGO_ENABLED=0 $(GO) test -tags e2e -count 1 -p 1 -timeout 20m $(E2EFLAGS) $(E2E)

# PARTS picks some of warm, cold, builtin and memory, as in PARTS='warm|cold'.
bench-runner:
	CGO_ENABLED=0 $(GO) test -tags e2e -count 1 -timeout 30m ./test/e2e/runner -v -run 'TestSpeed/($(PARTS))' -speed

# PARTS picks some of burst, rest, jobs and flood.
bench-controller:
	CGO_ENABLED=0 $(GO) test -tags e2e -count 1 -timeout 30m ./test/e2e/composite -v -run 'TestSpeed/($(PARTS))' -speed
