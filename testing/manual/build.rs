//! Turns each Rust sample into a module, so that all of them compile as one program.

#[path = "src/pages.rs"]
mod pages;

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=../../docs\ncargo::rerun-if-changed=../../README.md");
    let blocks = pages::pages().into_iter().flat_map(|page| pages::blocks(&page));
    let (mut modules, mut table) = (String::new(), String::new());
    for (index, block) in blocks.filter(|block| block.is("rust")).enumerate() {
        let place = &block.place;
        modules +=
            &format!("// {place}\n#[allow(unused, clippy::all)]\nmod sample{index} {{\n{}}}\n", module(&block.text));
        table += &format!("({place:?}, sample{index}::run),");
    }
    let source = format!("{modules}const SAMPLES: &[(&str, Sample)] = &[{table}];\n");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("samples.rs"), source).unwrap();
}

fn module(sample: &str) -> String {
    let program = if sample.contains("fn main(") {
        sample.into()
    } else {
        format!(
            r#"use {{mcpdual_core::*, serde_json::json, std::time::Duration}};
            #[tokio::main(flavor = "current_thread")]
            async fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {{
                let client = Client::new("https://example.com/mcp", Options::new())?;
                {{ {sample} }}
                Ok(())
            }}"#
        )
    };
    let with_servers = pages::URLS.iter().fold(program, |program, (url, variable)| {
        program.replace(&format!("{url:?}"), &format!("crate::url({variable:?})"))
    });
    format!("{with_servers}\npub fn run() -> std::process::ExitCode {{ std::process::Termination::report(main()) }}\n")
}
