C_ABI := $(shell sed -n 's/^const ABI: u32 = \(.*\);/\1/p' ffi/build.rs)
C_VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ifeq ($(shell uname -s),Darwin)
C_SHARED := libmcpdual.dylib
C_SONAME := libmcpdual.$(C_ABI).dylib
else
C_SHARED := libmcpdual.so
C_SONAME := libmcpdual.so.$(C_ABI)
endif

# The debug library, which the target c-library builds.
C_LIBRARY := $(TARGET)/debug/$(C_SHARED)
# What install-c installs: release, or debug as in the tests.
C_PROFILE ?= release

C_SOURCES := $(wildcard examples/c/*.c ffi/tests/c/*.c)
C_WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wwrite-strings -Werror
CBINDGEN_VERSION := 0.29.4
CBINDGEN := $(BUILD)/cbindgen-$(CBINDGEN_VERSION)/bin/cbindgen
CLANG_FORMAT_VERSION := 23.1.8
CLANG_FORMAT_HOME := $(BUILD)/clang-format-$(CLANG_FORMAT_VERSION)
CLANG_FORMAT := $(CLANG_FORMAT_HOME)/clang_format/data/bin/clang-format
C_FORMAT := $(CLANG_FORMAT) --style=file:ffi/.clang-format

.PHONY: c-library c-header c-format install-c lint-c test-c soak soak-c
build: c-library
install: install-c
lint: lint-c
test: test-c
soak: soak-c

# Builds both libraries in a profile, and notes which system libraries the static one needs.
define build-c
cargo rustc --locked --quiet -p mcpdual-ffi $(if $(filter release,$1),--release) -- \
	--print "native-static-libs=$(TARGET)/$1/libmcpdual.needs"
ln -sf $(C_SHARED) "$(TARGET)/$1/$(C_SONAME)"
endef

c-library:
	$(call build-c,debug)

# Libs.private leaves out what a C compiler adds itself, since -lgcc_s would break a link with -static.
install-c: ROOT = $(DESTDIR)$(abspath $(PREFIX))
install-c: BUILT = $(TARGET)/$(C_PROFILE)
install-c:
	$(call build-c,$(C_PROFILE))
	install -d "$(ROOT)/include" "$(ROOT)/lib/pkgconfig"
	install -m 644 include/mcpdual.h "$(ROOT)/include"
	install -m 644 "$(BUILT)/libmcpdual.a" "$(ROOT)/lib"
	install -m 755 "$(BUILT)/$(C_SHARED)" "$(ROOT)/lib/$(C_SONAME)"
	ln -sf $(C_SONAME) "$(ROOT)/lib/$(C_SHARED)"
	needs=$$(sed -E 's/-l(gcc_s|c)( |$$)//g' "$(BUILT)/libmcpdual.needs") && \
		sed -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@VERSION@|$(C_VERSION)|' -e "s|@NEEDS@|$$needs|" \
		ffi/mcpdual.pc.in >"$(ROOT)/lib/pkgconfig/mcpdual.pc"
	chmod 644 "$(ROOT)/lib/pkgconfig/mcpdual.pc"

c-header: $(BUILD)/mcpdual.h
	cp $< include/mcpdual.h

c-format: $(CLANG_FORMAT)
	$(C_FORMAT) -i $(C_SOURCES) ffi/tests/c/*.h ffi/tests/windows.c

lint-c: $(BUILD)/mcpdual.h
	diff -u include/mcpdual.h $< || { echo "The header is out of date: run make c-header" >&2; exit 1; }
	$(C_FORMAT) --dry-run --Werror $(C_SOURCES) ffi/tests/c/*.h ffi/tests/windows.c
	for source in $(C_SOURCES); do \
		gcc -std=c99 -D_XOPEN_SOURCE=700 $(C_WARNINGS) -fanalyzer -Iinclude -S -o /dev/null $$source || exit; \
	done

test-c: c-library fixture $(PYTOOLS_READY)
	cargo test --locked --quiet -p mcpdual-ffi
	MCPDUAL_FIXTURE=$(FIXTURE) $(PYTOOLS)/pytest --quiet ffi/tests $(PYTEST_ARGS)

soak-c: fixture $(PYTOOLS_READY)
	MCPDUAL_FIXTURE=$(FIXTURE) MCPDUAL_SOAK=1 $(PYTOOLS)/pytest --quiet -s ffi/tests -k 'test_limits or test_leaks'

$(BUILD)/mcpdual.h: $(wildcard ffi/src/*.rs) ffi/cbindgen.toml ffi/.clang-format $(CBINDGEN) $(CLANG_FORMAT)
	$(CBINDGEN) --quiet --config ffi/cbindgen.toml ffi/src/lib.rs >$@.new
	$(C_FORMAT) -i $@.new
	mv $@.new $@

# Unoptimised, which builds fastest.
$(CBINDGEN):
	CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --root $(dir $(@D)) cbindgen@$(CBINDGEN_VERSION)

$(CLANG_FORMAT): | $(PYTOOLS_READY)
	$(PYTOOLS)/pip install --quiet --no-compile --target $(CLANG_FORMAT_HOME) clang-format==$(CLANG_FORMAT_VERSION)
