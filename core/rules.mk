.PHONY: test-core lint-rust lint-layers
build: build-core
test: test-core
lint: lint-layers lint-rust

.PHONY: build-core
build-core:
	cargo build --locked -p mcpdual-core

test-core: fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-core
	cargo rustc --locked --quiet -p mcpdual-core --example abort -- -C panic=abort
	$(TARGET)/debug/examples/abort
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-core --no-default-features

lint-layers: $(PYTOOLS_READY)
	$(PYTOOLS)/python core/check_layers.py core/src
	$(PYTOOLS)/mypy --strict --config-file= --cache-dir=$(BUILD)/core/mypy core/check_layers.py

# Covers every crate of the workspace.
lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --quiet --workspace --all-targets -- -D warnings
	cargo clippy --locked --quiet -p mcpdual-core --all-targets --no-default-features -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc --locked --quiet --no-deps -p mcpdual-core

.PHONY: soak soak-rust
soak: soak-rust

# The full counts of the tests of leaks, and hostile servers against the default limits.
soak-rust: fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-core --test core -- \
		--ignored --nocapture transport::
