# Targets for the deployers' tests. The Makefile includes this file.

.PHONY: e2e-fetch

# "make e2e" needs this first. It alone needs package registries.
e2e-fetch:
	hack/e2e-fetch
