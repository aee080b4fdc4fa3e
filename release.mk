# Packaging and installing. The Makefile includes this file.

DIST := dist
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# Set only for a release that is published: it tells Pulumi where to fetch the plugin.
PLUGIN_DOWNLOAD_URL :=

BINDIR = $(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin)
PULUMI_HOME ?= $(HOME)/.pulumi

.PHONY: dist sdk-for-release install

dist: node_modules/.package-lock.json ## Write a release's archives, npm tarball and checksums to dist/; needs VERSION=x.y.z
	$(WITH_NODE) go -C e2e run ./release -root '$(CURDIR)' -out '$(DIST)' \
		-version '$(VERSION)' -platforms '$(PLATFORMS)' -download-url '$(PLUGIN_DOWNLOAD_URL)'

sdk-for-release: ## Rewrite sdk/ so that it asks for the plugin of VERSION; the release workflow tags the result
	go -C e2e/tools/pulumi run ./gensdk -schema '$(CURDIR)/schema.json' -out '$(CURDIR)/sdk' \
		-version '$(or $(VERSION),$(error give VERSION=x.y.z))' -download-url '$(PLUGIN_DOWNLOAD_URL)'

install: build ## Install the plugin in PULUMI_HOME and the CLI in BINDIR (default: where `go install` puts programs)
	@plugins='$(PULUMI_HOME)'/plugins/resource-eksauth-v$$(bin/eksauth version); bindir='$(BINDIR)'; \
	mkdir -p "$$plugins" "$$bindir"; \
	install bin/pulumi-resource-eksauth "$$plugins"; echo "installed $$plugins/pulumi-resource-eksauth"; \
	install bin/eksauth "$$bindir"; echo "installed $$bindir/eksauth"; \
	case ":$$PATH:" in *":$$bindir:"*) ;; *) echo "add $$bindir to PATH, so that kubectl finds eksauth" ;; esac
