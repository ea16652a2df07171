# Sets up the tools named in tools.mk, and runs the linters that cover the whole repository.
.PHONY: lint-ruff lint-biome lint-deny
lint: lint-ruff lint-biome lint-deny

lint-ruff: $(PYTOOLS_READY)
	$(PYTOOLS)/ruff check .
	$(PYTOOLS)/ruff format --check .

lint-biome: $(NODETOOLS_READY)
	$(NODETOOLS)/biome ci --error-on-warnings .

lint-deny: $(CARGO_DENY_READY)
	$(CARGO_DENY) --locked check licenses bans sources

$(PYTOOLS_READY): testing/tools/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(PYTOOLS)/pip install --quiet --no-compile --requirement $<
	touch $@

$(NODETOOLS_READY): testing/tools/package.json testing/tools/package-lock.json
	$(npm-ci)

$(NODE22_READY): testing/tools/node22.sh
	sh $< $(@D)
	touch $@

$(CARGO_DENY_READY): testing/tools/cargo-deny.sh
	sh $< $(@D)
	touch $@
