ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := $(BUILD)/actionlint-$(ACTIONLINT_VERSION)/actionlint

.PHONY: lint-workflows
lint: lint-workflows

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)
