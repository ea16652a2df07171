# A virtual environment whose bin/python has the package, installed from a debug wheel. Depend on `python-env`.
PYTHON_ENV := $(BUILD)/python/env
PYTHON_RELEASE_ENV := $(BUILD)/python/release-env
PYTHON_DEBUG_WHEELS := $(BUILD)/python/wheels
PYRIGHT_HOME := $(BUILD)/python/pyright
PYTHON_MATURIN = $(PYTOOLS)/maturin build --quiet --interpreter $(PYTOOLS)/python

.PHONY: python-env test-python lint-python dist-python soak soak-python
build: python-env
test: test-python
lint: lint-python
dist: dist-python
soak: soak-python
generate lint-generated: $(PYTOOLS_READY)

$(PYTHON_ENV)/.ready $(PYTHON_RELEASE_ENV)/.ready: bindings/python/tests/requirements.txt $(PYTOOLS_READY)
	$(PYTOOLS)/uv venv --quiet --clear --python $(PYTOOLS)/python $(@D)
	$(PYTOOLS)/uv pip install --quiet --python $(@D) --requirement $< --constraint testing/tools/requirements.txt
	touch $@

python-env: $(PYTHON_ENV)/.ready
	rm -rf $(PYTHON_DEBUG_WHEELS)
	$(PYTHON_MATURIN) --auditwheel skip --compression-method stored --out $(PYTHON_DEBUG_WHEELS)
	$(PYTOOLS)/uv pip install --quiet --no-cache --reinstall --python $(PYTHON_ENV) $(PYTHON_DEBUG_WHEELS)/*.whl

test-python: python-env fixture
	MCPDUAL_FIXTURE=$(FIXTURE) $(PYTHON_ENV)/bin/python -m pytest bindings/python/tests $(PYTEST_ARGS)

$(PYRIGHT_HOME)/.ready: bindings/python/tests/pyright/package.json bindings/python/tests/pyright/package-lock.json
	$(npm-ci)

lint-python: python-env $(PYRIGHT_HOME)/.ready
	$(PYTHON_ENV)/bin/mypy --strict --config-file= --python-version=3.10 --cache-dir=$(BUILD)/python/mypy \
		bindings/python/mcpdual bindings/python/tests/typed_use.py examples/python
	$(PYRIGHT_HOME)/node_modules/.bin/pyright --project bindings/python/tests/pyright --pythonpath $(PYTHON_ENV)/bin/python
	cd $(BUILD)/python && $(PYTHON_ENV)/bin/stubtest mcpdual._native

dist-python: $(PYTOOLS_READY)
	rm -f dist/mcpdual-*.whl
	$(PYTHON_MATURIN) --release --strip --out dist

soak-python: dist-python fixture $(PYTHON_RELEASE_ENV)/.ready
	$(PYTOOLS)/uv pip install --quiet --no-cache --reinstall --python $(PYTHON_RELEASE_ENV) dist/mcpdual-*.whl
	MCPDUAL_FIXTURE=$(FIXTURE) $(PYTHON_RELEASE_ENV)/bin/python -m pytest --capture=no \
		bindings/python/tests/test_leaks.py bindings/python/tests/test_limits.py --soak $(PYTEST_ARGS)
