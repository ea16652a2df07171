# Runs the core's tests, built for Windows, under Wine. It is no part of `make test`.
WINE_PREFIX := $(BUILD)/wine/prefix
WINE_READY := $(BUILD)/wine/.ready
WINE_TARGET := x86_64-pc-windows-gnu
# Wine is not to offer downloads of .NET and a browser engine, and is to load missing.c even if it has its own library.
WINE_ENV := WINEPREFIX=$(WINE_PREFIX) WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;bcryptprimitives=n'
# README.md says what Wine lacks for each.
WINE_SKIPPED := auth::file::logins_that_are_saved_at_once_are_all_kept

.PHONY: test-wine
# Cargo builds the fixture for the fixture's own tests, before it runs any. Z: is Wine's name for /.
test-wine: $(WINE_READY)
	$(WINE_ENV) CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
		MCPDUAL_FIXTURE=Z:$(TARGET)/$(WINE_TARGET)/debug/mcpdual-fixture.exe \
		cargo test --locked --quiet --target $(WINE_TARGET) -p mcpdual-core -p mcpdual-fixtures --tests --no-fail-fast -- \
		$(addprefix --skip ,$(WINE_SKIPPED)) $(TESTS)

$(WINE_READY): testing/wine/setup.sh testing/wine/missing.c
	rustup target add $(WINE_TARGET)
	$(WINE_ENV) sh $<
	touch $@
