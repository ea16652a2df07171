# Runs mcpdual against servers built on released SDKs. Each release is installed in $(INTEROP)/<release>.
INTEROP := $(BUILD)/interop
INTEROP_SOURCE := testing/interop/servers
INTEROP_RELEASES := \
	$(basename $(notdir $(wildcard $(INTEROP_SOURCE)/python/*.txt))) \
	$(notdir $(patsubst %/package.json,%,$(wildcard $(INTEROP_SOURCE)/node/*/package.json))) \
	go java
INTEROP_ONE_OF_EACH_ERA := python-1.30.0 typescript-2.6.0
INTEROP_WITH_AUTH := python-1.30.0 python-2.4.1
INTEROP_WITH_FEATURES := python-2.4.1 typescript-2.6.0
INTEROP_ROUTING_BY_ID := python-1.30.0 typescript-1.32.3

interop-ready = $(1:%=$(INTEROP)/%/.ready)
# Arguments: the Python to use, the test file, the releases. PYTEST_ARGS can narrow a run, as in PYTEST_ARGS='-k java'.
interop-pytest = $(1) -m pytest testing/interop/$(2) --installed=$(INTEROP) $(3:%=--release=%) $(PYTEST_ARGS)
interop-command = $(call interop-pytest,$(PYTOOLS)/python,test_command.py,$(1)) --mcpdual=$(CLI)
interop-mypy = $(PYTOOLS)/mypy --strict --config-file= --cache-dir=$(INTEROP)/mypy/$(1)

.PHONY: interop-auth interop-command interop-features interop-http2 interop-sessions test-interop lint-interop
interop: interop-command interop-features interop-sessions interop-http2 interop-auth
test: test-interop
lint: lint-interop

interop-command: cli $(PYTOOLS_READY) $(call interop-ready,$(INTEROP_RELEASES))
	$(call interop-command,$(INTEROP_RELEASES))

interop-features: python-env $(call interop-ready,$(INTEROP_WITH_FEATURES))
	$(call interop-pytest,$(PYTHON_ENV)/bin/python,test_features.py,$(INTEROP_WITH_FEATURES))

interop-sessions: python-env $(call interop-ready,$(INTEROP_ROUTING_BY_ID))
	$(call interop-pytest,$(PYTHON_ENV)/bin/python,test_shared_session.py,$(INTEROP_ROUTING_BY_ID))

interop-http2: python-env $(call interop-ready,go)
	$(call interop-pytest,$(PYTHON_ENV)/bin/python,test_http2.py,go)

interop-auth: cli $(PYTOOLS_READY) $(call interop-ready,$(INTEROP_WITH_AUTH))
	$(call interop-pytest,$(PYTOOLS)/python,test_auth.py,$(INTEROP_WITH_AUTH)) --mcpdual=$(CLI)

test-interop: cli $(PYTOOLS_READY) $(call interop-ready,$(INTEROP_ONE_OF_EACH_ERA))
	$(call interop-command,$(INTEROP_ONE_OF_EACH_ERA))

lint-interop: $(PYTOOLS_READY) $(call interop-ready,python-1.30.0 python-2.4.1)
	$(call interop-mypy,runner) $(filter-out testing/interop/test_%,$(wildcard testing/interop/*.py))
	$(call interop-mypy,v1) --python-executable=$(INTEROP)/python-1.30.0/bin/python $(INTEROP_SOURCE)/python/server_v1.py
	$(call interop-mypy,v2) --python-executable=$(INTEROP)/python-2.4.1/bin/python $(INTEROP_SOURCE)/python/server_v2.py \
		$(INTEROP_SOURCE)/python/server_auth.py
	cd $(INTEROP_SOURCE)/go && go vet . && ! gofmt -d . | grep .

$(INTEROP)/%/.ready: $(INTEROP_SOURCE)/python/%.txt $(PYTOOLS_READY)
	$(PYTOOLS)/uv venv --quiet --clear --python $(PYTOOLS)/python $(@D)
	$(PYTOOLS)/uv pip sync --quiet --compile-bytecode --python $(@D) $<
	touch $@

# The scripts are copied because Node looks for packages beside the importing file.
$(INTEROP)/%/.ready: $(INTEROP_SOURCE)/node/%/package.json $(INTEROP_SOURCE)/node/%/package-lock.json \
		$(wildcard $(INTEROP_SOURCE)/node/*.mjs)
	mkdir -p $(@D)
	cp $(filter %.mjs,$^) $(@D)
	$(npm-ci)

$(INTEROP)/go/.ready: $(wildcard $(INTEROP_SOURCE)/go/*)
	go build -C $(INTEROP_SOURCE)/go -buildvcs=false -o $(@D)/server .
	touch $@

$(INTEROP)/java/.ready: $(wildcard $(INTEROP_SOURCE)/java/*)
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $(INTEROP_SOURCE)/java/pom.xml -DoutputDirectory=$(@D) \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
	javac --release 17 -Xlint:all -Werror -classpath '$(@D)/*' -d $(@D) $(filter %.java,$^)
	touch $@
