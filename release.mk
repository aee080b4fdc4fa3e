# Packaging and installing. The Makefile includes this file.

DIST := dist
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# Set only for a release that is published: it tells Pulumi where to fetch the plugin.
PLUGIN_DOWNLOAD_URL :=

BINDIR = $(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin)
PULUMI_HOME ?= $(HOME)/.pulumi

# folder gives a variable's value as one shell word. It expands a leading ~/, which sh and zsh leave as it is in NAME=~/path.
folder = $(if $(filter ~ ~/%,$(firstword $($1))),"$$HOME"$(call quoted,$(subst <start>~,,<start>$($1))),$(if \
	$(filter ~%,$(firstword $($1))),$(error $1 starts with ~ and a name: give the folder's full path),$(call quoted,$($1))))
quoted = '$(subst ','\'',$1)'

.PHONY: dist sdk-for-release install

dist: node_modules/.package-lock.json ## Write a release's archives, npm tarball and checksums to dist/; needs VERSION=x.y.z
	$(WITH_NODE) go -C e2e run ./release -root '$(CURDIR)' -out $(call folder,DIST) \
		-version '$(VERSION)' -platforms '$(PLATFORMS)' -download-url '$(PLUGIN_DOWNLOAD_URL)'

sdk-for-release: ## Rewrite sdk/ so that it asks for the plugin of VERSION; the release workflow tags the result
	go -C e2e/tools/pulumi run ./gensdk -schema '$(CURDIR)/schema.json' -out '$(CURDIR)/sdk' \
		-version '$(or $(VERSION),$(error give VERSION=x.y.z))' -download-url '$(PLUGIN_DOWNLOAD_URL)'

install: build ## Install the plugin in PULUMI_HOME and the CLI in BINDIR (default: where `go install` puts programs)
	@plugins=$(call folder,PULUMI_HOME)/plugins/resource-eksauth-v$$(bin/eksauth version); bindir=$(call folder,BINDIR); \
	mkdir -p "$$plugins" "$$bindir"; \
	install bin/pulumi-resource-eksauth "$$plugins"; echo "installed $$plugins/pulumi-resource-eksauth"; \
	install bin/eksauth "$$bindir"; echo "installed $$bindir/eksauth"; \
	case ":$$PATH:" in *":$$bindir:"*) ;; *) echo "add $$bindir to PATH, so that kubectl finds eksauth" ;; esac
