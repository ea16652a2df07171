# Pinned developer tools that all parts share. Depend on a *_READY stamp, then use the variable beside it.
PYTHON ?= python3

# The folder that holds python, uv, ruff, mypy, pytest and maturin.
PYTOOLS := $(BUILD)/python-tools/bin
PYTOOLS_READY := $(BUILD)/python-tools/.ready

# The folder that holds biome and tsc, and the one to give tsc as --typeRoots.
NODETOOLS := $(BUILD)/node-tools/node_modules/.bin
NODETYPES := $(BUILD)/node-tools/node_modules/@types
NODETOOLS_READY := $(BUILD)/node-tools/.ready

# A node executable, version 22 or later.
NODE22 := $(BUILD)/node22/bin/node
NODE22_READY := $(BUILD)/node22/.ready

# The cargo-deny executable.
CARGO_DENY := $(BUILD)/cargo-deny/bin/cargo-deny
CARGO_DENY_READY := $(BUILD)/cargo-deny/.ready

# Recipe for a stamp: installs the package.json and package-lock.json among its prerequisites beside the stamp.
define npm-ci
mkdir -p $(@D)
cp $(filter %/package.json %/package-lock.json,$^) $(@D)
cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
touch $@
endef
