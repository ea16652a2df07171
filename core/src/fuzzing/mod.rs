//! What must hold of our parsers for any input. `testing/fuzz` drives these checks, and the tests replay its seeds.

mod config;
mod envelopes;
mod framing;
mod headers;

pub use config::config;
pub use envelopes::envelopes;
pub use framing::framing;
pub use headers::headers;

#[test]
fn every_seed_passes() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../testing/fuzz/seeds");
    let checks =
        [("config", config as fn(&[u8])), ("envelopes", envelopes), ("framing", framing), ("headers", headers)];
    for (name, check) in checks {
        for seed in seeds.join(name).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", seed.display());
            check(&std::fs::read(seed).unwrap());
        }
    }
}
