SOAK_CALLS ?= 1000000
SOAK_SEED ?= 1

.PHONY: test-simulation soak soak-calls
test: test-simulation
test-simulation:
	cargo test --locked --quiet -p mcpdual-simulation
	cargo run --locked --quiet -p mcpdual-simulation -- 20000 1

soak: soak-calls
soak-calls:
	cargo run --locked --quiet --release -p mcpdual-simulation -- $(SOAK_CALLS) $(SOAK_SEED)
