# A project of its own, with the tarball installed as a user would have it.
NODE_PROJECT := $(BUILD)/node-project
NODE_TEST = MCPDUAL_FIXTURE=$(FIXTURE) node --test --test-reporter=spec

.PHONY: build-node test-node soak soak-node lint-node dist-node
build: build-node
test: test-node
soak: soak-node
lint: lint-node
dist: dist-node

build-node:
	node bindings/node/build.mjs --debug

# Recipe: packs the package with the build flags $(1), and installs it beside the tests, the examples and the manual.
define install-node-project
rm -rf $(NODE_PROJECT)
node bindings/node/build.mjs $(1) --pack $(NODE_PROJECT)
mkdir $(NODE_PROJECT)/manual
cp $(wildcard README.md docs/*.md) $(NODE_PROJECT)/manual
cp -R bindings/node/test $(NODE_PROJECT)
cp -R examples/node $(NODE_PROJECT)/examples
echo '{"private": true}' > $(NODE_PROJECT)/package.json
cd $(NODE_PROJECT) && npm install --offline --no-audit --no-fund --loglevel=error ./mcpdual-*.tgz
endef

test-node: fixture
	$(call install-node-project,--debug)
	cd $(NODE_PROJECT) && $(NODE_TEST) --test-concurrency=2 --test-timeout=300000 test/*.test.mjs

soak-node: fixture
	$(call install-node-project)
	cd $(NODE_PROJECT) && MCPDUAL_SOAK=1 $(NODE_TEST) --test-timeout=1800000 test/limits.test.mjs test/leaks.test.mjs

lint-node: $(NODETOOLS_READY)
	$(NODETOOLS)/tsc --project bindings/node --typeRoots $(NODETYPES)
	rm -rf $(BUILD)/node-samples
	node bindings/node/test/typing/extract-samples.mjs $(BUILD)/node-samples README.md
	$(NODETOOLS)/tsc --project bindings/node/test/typing --typeRoots $(NODETYPES)

dist-node:
	rm -f dist/mcpdual-*.tgz
	node bindings/node/build.mjs --pack dist
