# The demo fails if a call does, so it is a test too.
test: demo

demo:
	@echo "Building the command and the servers. The first time takes a minute or two."
	cargo build --locked --quiet -p mcpdual-demo -p mcpdual-cli -p mcpdual-fixtures
	@$(TARGET)/debug/mcpdual-demo $(CLI) $(FIXTURE)
