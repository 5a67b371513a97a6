# Targets that take every template from create to a reply. They need the languages' package registries.

.PHONY: test-templates test-templates-slow

TEST_TEMPLATES := CGO_ENABLED=0 $(GO) test -tags templates -count 1 ./test/templates

# Go, Node, TypeScript and Python, with their linters. Much of the time is spent waiting for downloads.
test-templates:
	$(TEST_TEMPLATES) -timeout 15m -parallel 4 -skip '^TestSlow' $(TEMPLATEFLAGS)

# Rust, Quarkus and Spring Boot.
test-templates-slow:
	$(TEST_TEMPLATES) -timeout 90m -run '^TestSlow' $(TEMPLATEFLAGS)
