# The examples of other languages are run by their bindings' tests.
.PHONY: test-examples-rust
test: test-examples-rust

# Naming the command's package too lets Cargo reuse the core that was built for it.
test-examples-rust: fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-examples -p mcpdual-cli --test examples
