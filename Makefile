CODE = Package.swift Sources Support Tests Examples
STRICT = -Xswiftc -warnings-as-errors

.PHONY: demo test test-gitea setup build lint format bench size stress kill-test simulate docs
.PHONY: check-ios check-api check-layers check-snippets check-consumer

# Runs the example app against an embedded server. URL=… fetches a JSON address of yours instead.
demo: setup
	swift build --product query-demo
	@.build/debug/query-demo $(if $(URL),"$$URL")

test: setup
	swift test

# Runs Examples/Issues against a real Gitea: the one on the PATH, or else conda-forge's.
test-gitea: setup
	Scripts/test-gitea $(ARGS)

# Installs SQLite's headers where Linux lacks them.
setup:
	@Scripts/setup

build: setup
	swift build $(STRICT)

lint:
	swift format lint --strict --parallel --recursive $(CODE)

format:
	swift format --in-place --parallel --recursive $(CODE)

# QUERY_CORE=/path/to/query-core.cjs prints TanStack Query's figures beside ours.
bench: setup
	swift build -c release --product query-bench
	.build/release/query-bench $(if $(QUERY_CORE),--peer Support/Tools/query-bench/tanstack.js) $(ARGS)

size:
	Scripts/measure-size

stress: setup
	Scripts/stress $(ARGS)

kill-test: setup
	swift build --product query-kill-test
	@.build/debug/query-kill-test $(ARGS)

# Optimized, with the engine's assertions left on.
simulate: setup
	swift build -c release --scratch-path .build/simulate -Xswiftc -assert-config -Xswiftc Debug --product query-simulate
	@.build/simulate/release/query-simulate $(ARGS)

docs: setup
	Scripts/build-docs

check-ios:
	Scripts/check-ios $(ARGS)

# BASE=<commit> is the release to compare the public API with.
check-api: setup
	Scripts/check-api $(BASE)

check-layers:
	Scripts/check-layers

check-snippets: setup
	Scripts/check-snippets

check-consumer: setup
	Scripts/check-consumer $(ARGS)
