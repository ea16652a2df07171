//! Links to the shared library that `make install` left in `$MCPDUAL_LIB`.

fn main() {
    println!("cargo::rerun-if-env-changed=MCPDUAL_LIB");
    if let Ok(folder) = std::env::var("MCPDUAL_LIB") {
        println!("cargo::rustc-link-search={folder}\ncargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
