CLI := $(TARGET)/debug/mcpdual

.PHONY: cli test-cli install-cli
build: cli
test: test-cli
install: install-cli

cli:
	cargo build --locked --quiet -p mcpdual-cli

test-cli: fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-cli

install-cli:
	cargo build --locked --release -p mcpdual-cli
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(TARGET)/release/mcpdual "$(DESTDIR)$(PREFIX)/bin/mcpdual"
