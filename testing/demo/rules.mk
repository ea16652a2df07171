.PHONY: demo-build
# The demo fails if a call does, so it is a test too.
test: demo

demo: demo-build cli fixture
	@$(TARGET)/debug/mcpdual-demo $(CLI) $(FIXTURE)

demo-build:
	@echo "Building the command and the servers. The first time takes a minute or two."
	cargo build --locked --quiet -p mcpdual-demo
