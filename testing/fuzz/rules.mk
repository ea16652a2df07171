# Fuzzes what mcpdual parses itself. The corpus and any findings stay in $(FUZZ).
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard testing/fuzz/targets/*.rs)))
FUZZ_HOST = $(shell rustc --print host-tuple)
CARGO_FUZZ := $(BUILD)/cargo-fuzz/bin/cargo-fuzz

.PHONY: fuzz build-fuzz lint-fuzz
lint: lint-fuzz

fuzz: build-fuzz
	printf '%s\n' $(FUZZ_TARGETS) | xargs -n 1 -P 2 sh testing/fuzz/run.sh $(FUZZ)/target/$(FUZZ_HOST)/release $(FUZZ) $(FUZZ_SECONDS)

# RUSTC_BOOTSTRAP lets the stable compiler use AddressSanitizer.
build-fuzz: $(CARGO_FUZZ)
	RUSTC_BOOTSTRAP=1 $(CARGO_FUZZ) build --fuzz-dir testing/fuzz --target $(FUZZ_HOST) --target-dir $(FUZZ)/target --codegen-units 16

lint-fuzz:
	cargo fmt --check --manifest-path testing/fuzz/Cargo.toml

$(CARGO_FUZZ):
	cargo install --quiet --locked --debug --root $(BUILD)/cargo-fuzz cargo-fuzz@0.13.2
