.PHONY: test-manual
test: test-manual

# Naming the command's package too lets Cargo reuse the core that was built for it.
test-manual: cli fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-manual -p mcpdual-cli --test manual
