//! Finds the samples in the manual. The build script and the tests share this file.

use std::fs;
use std::path::{Path, PathBuf};

/// Each URL that a sample may use, and the variable that holds the server which stands for it.
pub const URLS: [(&str, &str); 3] = [
    ("https://example.com/mcp", "SAMPLE_MODERN"),
    ("https://legacy.example.com/mcp", "SAMPLE_LEGACY"),
    ("https://secure.example.com/mcp", "SAMPLE_SECURE"),
];

pub struct Block {
    /// Such as `docs/rust.md:12`.
    pub place: String,
    /// The words after the opening fence.
    pub tags: Vec<String>,
    pub text: String,
}

impl Block {
    pub fn is(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each page's path from the root.
pub fn pages() -> Vec<String> {
    let docs = fs::read_dir(root().join("docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut pages: Vec<_> = docs.chain(["README.md".into()]).collect();
    pages.retain(|page| page.ends_with(".md") && root().join(page).exists());
    pages.sort();
    pages
}

pub fn blocks(page: &str) -> Vec<Block> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let (mut lines, mut blocks) = (text.lines().zip(1..), Vec::new());
    while let Some((line, number)) = lines.next() {
        let Some((indent, tags)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) else {
            continue;
        };
        let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
        blocks.push(Block {
            place: format!("{page}:{number}"),
            tags: tags.split([' ', ',']).map(String::from).collect(),
            text: inside.map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect(),
        });
    }
    blocks
}
