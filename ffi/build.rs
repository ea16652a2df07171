//! Gives the shared library the name by which programs look for it.

/// Raised only when a release breaks the ABI. `rules.mk` reads it from here.
const ABI: u32 = 0;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libmcpdual.{ABI}.dylib");
    } else if target("FAMILY") == "unix" {
        // With nodelete, `dlclose` leaves the code in place for the threads that still run it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libmcpdual.so.{ABI},-z,nodelete");
    }
}
