# The examples of other languages are run by their bindings' tests.
.PHONY: test-examples-rust
test: test-examples-rust

test-examples-rust: fixture
	MCPDUAL_FIXTURE=$(FIXTURE) cargo test --locked --quiet -p mcpdual-examples
