C_LIBRARY := $(TARGET)/debug/libmcpdual.so

.PHONY: c-library
c-library:
	cargo build --locked --quiet -p mcpdual-ffi
	ln -sf libmcpdual.so $(C_LIBRARY).0
