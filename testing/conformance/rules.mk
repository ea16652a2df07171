# Runs the official conformance suite against conformance-client.
CONFORMANCE := $(BUILD)/conformance
CONFORMANCE_CLIENT := $(TARGET)/release/conformance-client

# With a list of expected failures, the suite fails on a warning too.
conformance-suite = $(NODE22) $(CONFORMANCE)/node_modules/@modelcontextprotocol/conformance/dist/index.js client \
	--command "'$(CONFORMANCE_CLIENT)'" --expected-failures testing/conformance/expected-failures.yml \
	--requirements $(1) --output-dir $(CONFORMANCE)/results/$(1)

.PHONY: conformance-client
conformance-client:
	cargo build --quiet --release -p conformance-client

conformance: conformance-client $(CONFORMANCE)/.ready $(NODE22_READY)
	rm -rf $(CONFORMANCE)/results
	$(call conformance-suite,2026-07-28)
	$(call conformance-suite,2025-11-25)

$(CONFORMANCE)/.ready: testing/conformance/package.json testing/conformance/package-lock.json
	$(npm-ci)
