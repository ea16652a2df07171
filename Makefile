# Each part of the project keeps its rules in its own rules.mk, and adds itself to these targets.
PREFIX ?= /usr/local
# Tools and environments that the targets set up for themselves.
BUILD := $(CURDIR)/.build
TARGET := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)

.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: build demo test lint dist install interop conformance bench clean

include testing/tools/tools.mk
include $(wildcard .github/rules.mk codegen/rules.mk core/rules.mk ffi/rules.mk bindings/*/rules.mk examples/rules.mk testing/*/rules.mk)

clean:
	rm -rf $(BUILD) $(TARGET) dist
