DESCRIBE := cargo run --locked --quiet -p mcpdual-core --features describe --example describe

.PHONY: generate lint-generated
lint: lint-generated

# A generator that needs a formatter adds that tool's stamp to both of these targets.
generate: $(NODETOOLS_READY)
	$(PYTHON) codegen/generate.py -- $(DESCRIBE)

lint-generated: $(NODETOOLS_READY) $(PYTOOLS_READY)
	$(PYTOOLS)/mypy --strict --config-file= --cache-dir=$(BUILD)/codegen/mypy codegen
	$(PYTHON) codegen/generate.py --check -- $(DESCRIBE)
