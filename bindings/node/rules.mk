# A project of its own, with the tarball installed as a user would have it.
NODE_PROJECT := $(BUILD)/node-project

.PHONY: build-node test-node lint-node dist-node
build: build-node
test: test-node
lint: lint-node
dist: dist-node

build-node:
	node bindings/node/build.mjs --debug

test-node: fixture
	rm -rf $(NODE_PROJECT)
	node bindings/node/build.mjs --debug --pack $(NODE_PROJECT)
	cp -R bindings/node/test docs/node.md $(NODE_PROJECT)
	cp -R examples/node $(NODE_PROJECT)/examples
	cd $(NODE_PROJECT) && echo '{"private": true}' > package.json \
		&& npm install --offline --no-audit --no-fund --loglevel=error ./mcpdual-*.tgz \
		&& MCPDUAL_FIXTURE=$(FIXTURE) node --test --test-reporter=spec --test-timeout=300000 test/*.test.mjs

lint-node: $(NODETOOLS_READY)
	$(NODETOOLS)/tsc --project bindings/node --typeRoots $(NODETYPES)

dist-node:
	rm -f dist/mcpdual-*.tgz
	node bindings/node/build.mjs --pack dist
