# make bench [BENCH_ARGS=--help]. A contender's set-up is a prerequisite of bench-setup.

BENCH := $(BUILD)/bench
BENCH_MANIFEST := --manifest-path testing/bench/rust/Cargo.toml
BENCH_CARGO := --locked --quiet $(BENCH_MANIFEST) --target-dir $(BENCH)
BENCH_JAVAC := javac --release 17 -Xlint:all -Werror testing/bench/java/Driver.java testing/bench/java/Job.java
BENCH_MYPY = $(PYTOOLS)/mypy --strict --config-file= --cache-dir=$(BENCH)/mypy

.PHONY: bench-ours bench-ours-rust bench-ours-c bench-ours-python bench-ours-node bench-ours-java
.PHONY: bench-setup bench-compare bench-rust bench-node test-bench lint-bench lint-bench-quick
test: test-bench
lint: lint-bench-quick

bench: bench-setup
	PYTHONPATH=testing/bench $(PYTHON) -m harness --build $(BENCH) $(BENCH_ARGS)

AFTER ?= $(BENCH)/results.json
bench-compare:
	PYTHONPATH=testing/bench $(PYTHON) -m harness.regression $(BEFORE) $(AFTER)

bench-setup: bench-ours bench-rust bench-node $(BENCH)/python-sdk/.ready $(BENCH)/java-sdk/.compiled

bench-ours: bench-ours-rust bench-ours-c bench-ours-python bench-ours-node bench-ours-java

bench-ours-rust:
	cargo build --release --locked --quiet -p bench-mcpdual
	install -D $(TARGET)/release/bench-mcpdual $(BENCH)/release/bench-mcpdual

bench-ours-c:
	$(MAKE) --no-print-directory install-c PREFIX=$(BENCH)/c DESTDIR=
	MCPDUAL_LIB=$(BENCH)/c/lib cargo build --release $(BENCH_CARGO) -p bench-c

bench-ours-python: dist-python
	$(PYTHON) -m venv --clear --without-pip $(BENCH)/python-mcpdual
	$(PYTOOLS)/uv pip install --quiet --no-cache --compile-bytecode --python $(BENCH)/python-mcpdual/bin/python \
		--constraint testing/bench/python/requirements.txt uvloop dist/mcpdual-*.whl

bench-ours-node: dist-node
	rm -rf $(BENCH)/node-mcpdual
	install -D -t $(BENCH)/node-mcpdual testing/bench/node/driver.mjs testing/bench/node/ours.mjs
	npm install --prefix $(BENCH)/node-mcpdual --offline --no-audit --no-fund --loglevel=error ./dist/mcpdual-*.tgz

bench-ours-java: dist-java
	rm -rf $(BENCH)/java-mcpdual
	install -D -t $(BENCH)/java-mcpdual/jars dist/java/*.jar
	$(BENCH_JAVAC) -cp 'dist/java/*' -d $(BENCH)/java-mcpdual/classes testing/bench/java/Ours.java

bench-rust:
	cargo build --release $(BENCH_CARGO) -p bench-server -p bench-floor -p bench-rmcp

$(BENCH)/python-sdk/.ready: testing/bench/python/requirements.txt | $(PYTOOLS_READY)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(PYTOOLS)/uv pip sync --quiet --compile-bytecode --python $(@D)/bin/python $<
	touch $@

# Node looks for packages beside the script that imports them.
bench-node: $(BENCH)/node/.ready
	cp testing/bench/node/*.mjs $(BENCH)/node

$(BENCH)/node/.ready: testing/bench/node/package.json testing/bench/node/package-lock.json
	$(npm-ci)

$(BENCH)/java-sdk/.ready: testing/bench/java/pom.xml
	rm -rf $(@D)
	mvn --quiet --batch-mode --file $< -DoutputDirectory=$(@D)/jars \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
	touch $@

$(BENCH)/java-sdk/.compiled: $(wildcard testing/bench/java/*.java) $(BENCH)/java-sdk/.ready
	$(BENCH_JAVAC) -cp '$(@D)/jars/*' -d $(@D)/classes testing/bench/java/Sdk.java
	touch $@

test-bench: $(PYTOOLS_READY)
	cd testing/bench && $(PYTOOLS)/python -m pytest --quiet -p no:cacheprovider test_harness.py

lint-bench-quick: $(PYTOOLS_READY) $(NODETOOLS_READY) $(BENCH)/python-sdk/.ready bench-node
	cargo fmt --all --check $(BENCH_MANIFEST)
	$(BENCH_MYPY) testing/bench/harness
	$(BENCH_MYPY) --python-executable=$(BENCH)/python-sdk/bin/python \
		$(addprefix testing/bench/python/,driver.py async_driver.py sdk.py)
	MYPYPATH=bindings/python $(BENCH_MYPY) --python-executable=$(BENCH)/python-sdk/bin/python \
		testing/bench/python/ours.py testing/bench/python/ours_async.py
	$(NODETOOLS)/tsc --ignoreConfig --noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext \
		--target es2022 --typeRoots $(NODETYPES) --types node $(BENCH)/node/sdk.mjs
	$(NODETOOLS)/tsc --project testing/bench/node --typeRoots $(NODETYPES)

# Clippy has to compile rmcp's dependencies, which is too slow for `make lint`.
lint-bench: lint-bench-quick
	cargo clippy --workspace $(BENCH_CARGO) -- -D warnings
