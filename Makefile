SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

# The shipped binaries are static. Building everything that way lets all builds share one cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell e2e/tools/goflags.sh)

MODULE := github.com/pulumieksauth/pulumi-eksauth
# TOOL prints the path of a test tool, and installs it first if it is missing.
TOOL := $(CURDIR)/e2e/tools/install.sh
# Building uses the Node.js on PATH. The checks, and all that they build first, use the rig's, so they need none installed.
FIND_NODE = node=$$(type -P node) || { echo "this needs Node.js and npm on PATH" >&2; exit 1; }
lint typescript node-modules: FIND_NODE = node=$$($(TOOL) node)
WITH_NODE = $(FIND_NODE); PATH=$$(dirname "$$node"):$(CURDIR)/node_modules/.bin:$$PATH &&
GO_MODULES := . e2e examples/go e2e/tools/pulumi e2e/tools/kubernetes
# `make lint` runs vet's checks. Running them with the tests too would analyse every dependency again for each kind of build.
NO_VET := -vet=off
# All the code that differs between operating systems is in these.
PER_OS_PACKAGES := ./cmd/eksauth ./internal/...
BIN := bin
COMMANDS := ...
FUZZ_TIME := 60s
PACKAGES := ./...

.PHONY: build generate check-generated node-modules sdk-nodejs typescript lint test-unit test-race test-windows test test-real-eks demo bench fuzz

build: ## Put the plugin and the CLI in bin/
	go build -ldflags '-s -w $(if $(VERSION),-X $(MODULE)/internal/version.stamped=$(VERSION))' -o $(BIN)/ ./cmd/$(COMMANDS)

generate: ## Write the SDKs and the reference from schema.json and the CLI
	go -C e2e/tools/pulumi run ./gensdk -schema $(CURDIR)/schema.json -out $(CURDIR)/sdk
	go -C e2e run ./genreference $(CURDIR)/docs

check-generated: generate ## Fail if what is committed differs from what `generate` writes
	@changed=$$(git status --porcelain -- sdk docs/reference/pulumi.md docs/reference/cli.md); \
	[ -z "$$changed" ] || { echo "$$changed"; echo "run 'make generate' and commit the result"; exit 1; }

node_modules/.package-lock.json: package-lock.json
	$(WITH_NODE) npm ci --ignore-scripts --no-audit --no-fund

node-modules: node_modules/.package-lock.json ## Install the npm packages that the checks use

sdk/nodejs/bin/package.json: node_modules/.package-lock.json $(wildcard sdk/nodejs/*.* sdk/nodejs/config/* sdk/nodejs/types/*)
	$(WITH_NODE) tsc --project sdk/nodejs
	mkdir -p node_modules/@pulumieksauth
	ln -sfn ../../sdk/nodejs/bin node_modules/@pulumieksauth/eksauth
	cp sdk/nodejs/package.json sdk/nodejs/README.md LICENSE sdk/nodejs/bin/

sdk-nodejs: sdk/nodejs/bin/package.json ## Compile the TypeScript SDK into sdk/nodejs/bin

bin/js/.compiled: sdk/nodejs/bin/package.json tsconfig.json $(wildcard examples/*/*.ts e2e/rig/*.ts)
	$(WITH_NODE) tsc
	touch $@

typescript: bin/js/.compiled ## Compile the TypeScript examples, and the rig's runner for them, into bin/js

lint: sdk-nodejs ## Run the linters and the type checker
	linter=$$($(TOOL) golangci-lint); for module in $(GO_MODULES); do \
		(cd $$module && go mod tidy -diff && "$$linter" run --build-tags realeks --allow-serial-runners ./...); done
	for os in windows darwin; do GOOS=$$os go vet $(PER_OS_PACKAGES); done
	$(WITH_NODE) tsc --noEmit && eslint .
	"$$($(TOOL) ruff)" check --no-cache e2e
	"$$($(TOOL) actionlint)"

test-unit: ## Run the tests that need no rig
	go test $(NO_VET) ./...

test-race: ## The same under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test $(NO_VET) -race ./...

test-windows: ## The same as a Windows build under Wine; PACKAGES and RUN pick some of the tests
	e2e/tools/wine.sh $(NO_VET) -count=1 $(if $(RUN),-run '$(RUN)') $(PACKAGES)

test: test-unit build typescript ## Run every test, installing what it needs
	$(TOOL) >/dev/null
	go -C e2e test $(NO_VET) -count=1 -p 2 -parallel 3 -timeout 40m ./...

test-real-eks: ## Sign in to the real cluster CLUSTER in REGION, with your own AWS credentials
	EKSAUTH_CLUSTER=$(CLUSTER) EKSAUTH_REGION=$(REGION) go -C e2e test -count=1 -v -tags realeks ./realeks

demo: build ## Show an update and a replacement, with no AWS account or cluster
	e2e/demo/demo.sh

bench: ## Measure against the peers; SECTIONS picks some of the benchmarks
	go -C e2e run ./bench $(SECTIONS)

fuzz: ## Run each fuzz target for FUZZ_TIME
	for package in $$(go list ./internal/...); do for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz' || true); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s $$package; done; done

-include release.mk
