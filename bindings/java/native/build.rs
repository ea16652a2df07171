//! The JVM unloads a library along with its class loader, while the core's threads may still be running in it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if matches!(std::env::var("CARGO_CFG_TARGET_OS").as_deref(), Ok("linux" | "freebsd")) {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
