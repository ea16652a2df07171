//! Runs the manual's samples. `README.md` in this package has the conventions.
#![cfg(unix)]

#[path = "../../src/pages.rs"]
mod pages;
mod stage;

use pages::{Block, URLS};
use stage::{SAMPLE, Stage};

/// Pages in which every line of a shell sample is run.
const WHOLE: [&str; 2] = ["docs/command.md", "docs/rust.md"];

#[test]
fn every_sample_runs_and_prints_what_the_manual_shows() {
    let (mut problems, mut ran) = (Vec::new(), Vec::new());
    for page in pages::pages() {
        let (stage, blocks) = (Stage::new(), pages::blocks(&page));
        for (index, block) in blocks.iter().enumerate() {
            let script = if WHOLE.contains(&&*page) { block.text.clone() } else { our_lines(&block.text) };
            let source = if block.is("rust") { &block.text } else { &script };
            if block.is("rust") || (block.is("sh") && !script.is_empty()) {
                let shown = blocks.get(index + 1).filter(|next| next.is("output"));
                problems.extend(check(&stage, block, source, shown).err().map(|why| format!("{}: {why}", block.place)));
                ran.push(page.clone());
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    assert!(WHOLE.iter().all(|page| ran.iter().any(|other| other == page)));
}

fn check(stage: &Stage, block: &Block, source: &str, shown: Option<&Block>) -> Result<(), String> {
    // A Rust sample's URL is replaced only where it is a whole string.
    let known = |url: &str| if block.is("rust") { format!("{url:?}") } else { url.into() };
    let rest = URLS.iter().fold(source.to_owned(), |rest, (url, _)| rest.replace(&known(url), ""));
    if rest.contains("http://") || rest.contains("https://") {
        return Err("it has a URL that no test server stands for".into());
    }
    let (succeeded, printed) = match block.is("rust") {
        true => stage.run(SAMPLE, &[&block.place]),
        false => stage.run("bash", &["-e", "-o", "pipefail", "-c", &stage.localized(source)]),
    };
    if succeeded == block.is("fails") {
        return Err(format!("it {}, after printing:\n{printed}", if succeeded { "succeeded" } else { "failed" }));
    }
    match shown.and_then(|shown| first_missing(&stage.localized(&shown.text), &printed)) {
        Some(line) => Err(format!("it did not print {line:?}, but:\n{printed}")),
        None => Ok(()),
    }
}

/// The commands that start with `mcpdual`, with their continuation lines.
fn our_lines(script: &str) -> String {
    script.replace("\\\n", " ").lines().filter(|line| line.starts_with("mcpdual ")).collect::<Vec<_>>().join("\n")
}

fn first_missing(shown: &str, printed: &str) -> Option<String> {
    let mut printed = printed.lines().map(plain);
    shown.lines().map(plain).find(|pattern| !printed.any(|line| fits(pattern, &line)))
}

/// Without its spacing and its times.
fn plain(line: &str) -> String {
    let is_time = |word: &str| word.strip_suffix("ms").is_some_and(|number| number.parse::<u64>().is_ok());
    line.split_whitespace().map(|word| if is_time(word) { "TIME" } else { word }).collect::<Vec<_>>().join(" ")
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, later)) = pattern.split_once('…') else { return pattern == line };
    let Some(rest) = line.strip_prefix(start) else { return false };
    (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|rest| fits(later, rest))
}

#[test]
fn a_wrong_sample_is_caught() {
    let block = |tag: &str, text: &str| Block { place: String::new(), tags: vec![tag.into()], text: text.into() };
    let stage = Stage::new();
    let verdict = |script: &str, shown: &str| check(&stage, &block("sh", ""), script, Some(&block("output", shown)));
    let echo = "mcpdual call https://example.com/mcp echo 'text=a  12ms z'";
    assert_eq!((verdict(echo, "a 5ms z"), verdict(echo, "a…")), (Ok(()), Ok(())));
    for (script, shown, problem) in [
        (echo, "a", "did not print"),
        (echo, "a…y", "did not print"),
        ("mcpdual call https://example.com/mcp ecoh | cat\ntrue", "", "it failed"),
        ("echo https://other.invalid/mcp", "", "no test server"),
    ] {
        assert!(verdict(script, shown).unwrap_err().contains(problem), "{script}");
    }
    assert_eq!(our_lines("make install\nmcpdual tools \\\n-v\n"), "mcpdual tools  -v");
}
