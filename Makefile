export AWS_EC2_METADATA_DISABLED = true
# The linter's cache names files by their full path, so what another checkout left in a shared one gives false findings.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.local/lint-cache

# The race detector needs cgo, which Go turns off where there is no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
HOST_ARCH = $(subst amd64,x86_64,$(shell go env GOHOSTARCH))
HOST_OS = $(shell go env GOHOSTOS)
EMULATOR = .local/bin/aws-lambda-rie

# These folders are modules of their own, so that gin and echo stay out of the main go.mod.
MODULES = $(patsubst %/go.mod,%,$(wildcard pkg/*/*/go.mod examples/*/go.mod))

# `make lint` runs the whole of go vet, so the tests need not run a part of it again.
GO_TEST = go test -vet=off
# These folders have targets of their own. Every other test is quick.
SLOW_SUITES = ./test/simulation ./test/compat ./test/emulator ./test/bench ./test/mutants
QUICK_PACKAGES = ./cmd/... ./internal/... ./pkg/... $(filter-out $(SLOW_SUITES),$(wildcard ./test/*))
# The packages whose tests can run on another DynamoDB engine.
STORAGE_PACKAGES = ./internal/api ./pkg/limits ./pkg/idempotency ./internal/cli/restore ./internal/webhooks \
	./internal/accounts ./pkg/dynamotest/engine

# The race detector makes a test about eight times slower, so `make test` uses it only where goroutines share memory:
# in all of RACE_PACKAGES, and in the tests of MIXED_PACKAGES that match RACE_TESTS. `make test-race` uses it everywhere.
RACE_PACKAGES = ./pkg/idempotency ./internal/webhooks ./internal/worker ./internal/cli/dev/...
MIXED_PACKAGES = ./internal/api ./pkg/limits ./pkg/client ./internal/cli/importer/sheet ./internal/cli/agencies \
	./cmd/letsrealty
# Each word is a part of a test's name.
RACE_TESTS = Concurrent InARace Burst NinetyIngests InALoop SlowReader ErasureOfThousands Beside \
	EveryPair HotKey CancelledCaller ShareWrites FailOpen ShareAnAgency Workbook DevProcesses

SEED ?= 1
REQUESTS ?= 100000
FUZZTIME ?= 20s
PYTHON ?= python3
CFN_LINT ?= cfn-lint
LETSREALTY ?= go run ./cmd/letsrealty
STACK ?= letsrealty-$(ENV)

.PHONY: help run command build test test-plain test-concurrent test-race test-faults test-shop test-sam compat \
	test-engine test-moto test-lambda test-all test-mutants soak fuzz bench lint invoke deploy sam-local sam-db \
	bundles build-IngestFunction build-ApiFunction build-WorkerFunction

# The tests make much garbage and keep little memory, so collecting less often saves about a fifth of their time.
test test-race test-faults test-shop compat test-moto test-mutants soak: export GOGC = 400

run: command ## serve the API locally; ARGS="..." passes flags to letsrealty dev
	@exec bin/letsrealty dev --env-file .local/dev.env $(ARGS)

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

command: ## build bin/letsrealty
	go build -o bin/letsrealty ./cmd/letsrealty

build: command ## build the command, and the functions' bundles in build/
	$(MAKE) bundles BUNDLES=build LAMBDA_ARCH=$(or $(LAMBDA_ARCH),arm64)

test: ## run the quick tests, which need only Go
	@$(MAKE) --no-print-directory -j2 test-plain $(if $(RACE),test-concurrent)

test-plain:
	$(GO_TEST) $(QUICK_PACKAGES)

test-concurrent:
	$(GO_TEST) -race -run "$$(echo $(RACE_TESTS) | tr ' ' '|')" $(MIXED_PACKAGES)
	$(GO_TEST) -race $(RACE_PACKAGES)

test-race: ## run all the quick tests under the race detector
	$(GO_TEST) -race $(QUICK_PACKAGES)

# These simulations have many requests under way at once. The other tests send one request after another.
CONCURRENT_SIMULATIONS = ^Test(Simulation|FlakyReceivers|AThousandPeople)

test-faults: ## run the fault matrix and the simulations
	$(GO_TEST) -skip '$(CONCURRENT_SIMULATIONS)' ./test/simulation
	$(GO_TEST) $(RACE) -run '$(CONCURRENT_SIMULATIONS)' ./test/simulation

test-shop: ## test the gin and echo adapters, and the example shop under four routers and SQS
	for module in $(MODULES); do (cd $$module && $(GO_TEST) $(RACE) ./...) || exit 1; done

test-sam: ## check what SAM's transform makes of the template; needs Python with aws-sam-translator
	PYTHON=$(PYTHON) $(GO_TEST) -count=1 -tags translator -run Translated ./test/template

compat: ## check stored data, commands and routes against every release; needs the git history
	$(GO_TEST) -count=1 ./test/compat

# ENDPOINT is any DynamoDB. With an https:// one the tests use your AWS credentials.
test-engine: ## run the storage and HTTP tests on the DynamoDB at ENDPOINT=URL
	@test -n "$(ENDPOINT)" || { echo "make test-engine needs ENDPOINT=URL" >&2; exit 2; }
	LETSREALTY_TEST_ENDPOINT=$(ENDPOINT) $(GO_TEST) -count=1 -p 1 -parallel 1 -timeout 60m $(STORAGE_PACKAGES)

# Each package gets its own moto server, so that packages can run side by side.
test-moto: ## run the storage and HTTP tests on moto; needs Python with moto[server]
	$(GO_TEST) -count=1 -parallel 1 -timeout 20m -exec '$(PYTHON) "$(CURDIR)/scripts/with_moto.py"' $(STORAGE_PACKAGES)

test-lambda: $(EMULATOR) ## send every sample event to the functions' binaries
	$(MAKE) bundles BUNDLES=.local/bundles $(if $(filter linux,$(HOST_OS)),,LAMBDA_OS=$(HOST_OS) LAMBDA_ARCH=$(HOST_ARCH))
	$(GO_TEST) -count=1 -tags emulator ./test/emulator

test-all: ## run the slow checks that .ci/run leaves out: the mutants, the soak and the benchmarks
	$(MAKE) test-mutants
	$(MAKE) soak
	$(MAKE) bench

soak: ## run the simulations for REQUESTS requests, from SEED, on every processor
	scripts/soak.sh $(SEED) $(REQUESTS)

test-mutants: ## plant bugs one at a time, and require a suite to catch each; BUG=TEXT selects some
	scripts/mutants.sh "$(BUG)"

fuzz: ## run each fuzzer for FUZZTIME
	go test ./pkg/idempotency -run '^$$' -fuzz FuzzParseKey -fuzztime $(FUZZTIME) -fuzzminimizetime 1s
	go test ./pkg/idempotency -run '^$$' -fuzz FuzzFingerprint -fuzztime $(FUZZTIME) -fuzzminimizetime 1s
	go test ./internal/leads/page -run '^$$' -fuzz FuzzCursor -fuzztime $(FUZZTIME) -fuzzminimizetime 1s
	go test ./internal/platform/lambda -run '^$$' -fuzz FuzzEvent -fuzztime $(FUZZTIME) -fuzzminimizetime 1s
	go test ./internal/cli/importer/sheet -run '^$$' -fuzz FuzzDelimited -fuzztime $(FUZZTIME) -fuzzminimizetime 1s
	go test ./internal/cli/importer/sheet -run '^$$' -fuzz FuzzWorkGrows -fuzztime $(FUZZTIME) -fuzzminimizetime 1s

bench: ## run the benchmarks; BENCH=REGEXP selects some
	$(GO_TEST) ./test/bench -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 30m

lint: ## build, vet and lint; needs golangci-lint and cfn-lint
	go build ./...
	go vet -tags emulator,translator ./...
	golangci-lint run
	for module in $(MODULES); do (cd $$module && go build ./... && go vet ./... && golangci-lint run) || exit 1; done
	$(CFN_LINT) template.yaml
	@for name in $(RACE_TESTS); do grep -rq "^func Test.*$$name" $(MIXED_PACKAGES) || \
		{ echo "no test matches $$name: correct RACE_TESTS in the Makefile" >&2; exit 1; }; done

invoke: $(EMULATOR) ## send EVENT=events/NAME.json to a function's binary
	@test -n "$(EVENT)" || { echo "make invoke needs EVENT=events/NAME.json" >&2; exit 2; }
	@$(MAKE) -s bundles BUNDLES=.local/invoke LAMBDA_OS=$(HOST_OS) LAMBDA_ARCH=$(HOST_ARCH)
	@if [ -f .local/dev.env ]; then . .local/dev.env; fi; \
		go run ./internal/testkit/emulator/invoke -emulator $(EMULATOR) -bundles .local/invoke $(EVENT)

$(EMULATOR):
	GOBIN="$(CURDIR)/.local/bin" go install github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@v0.0.0-20261030222936-bef5c4ba774d

deploy: ## build, deploy and migrate the stack of ENV=dev or ENV=prod; needs the SAM CLI and AWS credentials
	@case "$(ENV)" in dev | prod) ;; *) echo "make deploy needs ENV=dev or ENV=prod" >&2; exit 2 ;; esac
	@test "$(ENV)" != prod || { sed -n '/^\[prod\./,$$p' samconfig.toml | grep -v '^#'; echo '$(subst ',,$(ARGS))'; } | grep -Eq 'Alarm(Email|TopicArn)(=|,ParameterValue=)[\\"]*[[:alnum:]]' || \
		{ echo "the alarms would notify nobody: add AlarmEmail=ADDRESS or AlarmTopicArn=ARN to prod's parameter_overrides in samconfig.toml" >&2; exit 2; }
	@command -v sam >/dev/null || { echo "sam is not installed: install the AWS SAM CLI" >&2; exit 2; }
	sam build --config-env $(ENV)
	sam deploy --config-env $(ENV) $(ARGS)
	$(LETSREALTY) migrate --stack $(STACK)

sam-local: ## serve the functions with sam local start-api; needs the SAM CLI and Docker
	@LAMBDA_ARCH=$(HOST_ARCH) exec scripts/sam-local.sh api

sam-db: ## run only the local DynamoDB that sam local needs
	@exec scripts/sam-local.sh db

bundles:
	$(MAKE) build-IngestFunction ARTIFACTS_DIR=$(BUNDLES)/IngestFunction
	$(MAKE) build-ApiFunction ARTIFACTS_DIR=$(BUNDLES)/ApiFunction
	$(MAKE) build-WorkerFunction ARTIFACTS_DIR=$(BUNDLES)/WorkerFunction

# `sam build` calls these.
build-IngestFunction:
	@sh scripts/bundle.sh ./functions/ingest "$(ARTIFACTS_DIR)"

build-ApiFunction:
	@sh scripts/bundle.sh ./functions/api "$(ARTIFACTS_DIR)"

build-WorkerFunction:
	@sh scripts/bundle.sh ./functions/worker "$(ARTIFACTS_DIR)"
