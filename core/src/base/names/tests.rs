use std::path::{Path, PathBuf};

use super::*;
use crate::base::error::Error;
use crate::base::secrets::Secrets;

#[test]
fn each_language_has_its_own_spelling() {
    for (name, expected) in [
        (CA_FILE, "ca_file|ca_file|caFile|caFile|setCaFile|--ca-file"),
        (CLIENT_ID, "client_id|client_id|clientId|clientId|Auth.clientId|--client-id"),
        (LIST_TOOLS, "list_tools|list_tools|listTools|mcpdual_list_tools|listTools|`mcpdual tools`"),
        (
            ON_ELICITATION,
            "on_elicitation|on_elicitation|onelicitation|mcpdual_set_handler|setElicitationHandler|a terminal",
        ),
    ] {
        let spellings = LANGUAGES.map(|language| replace(name, |key| Some(spell(key, language))));
        assert_eq!(spellings.join("|"), expected);
    }
}

#[test]
fn a_servers_text_is_never_respelled() {
    let said = Secrets::default().quote(&format!("maxPages {MAX_PAGES}"));
    let error = Error::protocol(format!("it said {said}. Raise {MAX_PAGES}"));
    assert_eq!(error.message(), r"it said maxPages \u{1}maxPages\u{2}. Raise max_pages");
}

/// Finds the names of more than one word. A name such as `timeout` cannot be told from the English word.
#[test]
fn no_message_spells_a_name_itself() {
    // The words of other protocols, of config files, and the names of the kinds of error.
    const FOREIGN: &str = "authorization_code client_credentials input_required mcp_servers mcpServers envFile \
        inputRequests requestState resultType outputSchema structuredContent protocolVersion configText \
        toolsListChanged promptsListChanged resourcesListChanged resourceSubscriptions";
    let mut mistakes = Vec::new();
    let files = source_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    for file in &files {
        for sentence in sentences_in(&std::fs::read_to_string(file).unwrap()) {
            // A placeholder keeps its opening brace, so that it does not count as a name.
            let sentence = sentence.replace("\\n", " ").replace('{', " {");
            let words = sentence.split(|c: char| !c.is_ascii_alphanumeric() && !"_{".contains(c));
            let names = words.filter(|word| is_identifier(word) && !FOREIGN.split(' ').any(|known| known == *word));
            mistakes.extend(names.map(|name| format!("{}: {name}", file.display())));
        }
    }
    assert!(files.len() > 100, "the sources were not found");
    assert!(mistakes.is_empty(), "use a constant of base::names for each of these: {mistakes:#?}");
}

#[test]
fn the_search_finds_a_name_in_a_message_and_nowhere_else() {
    let source = "// a \"b c_d\"\nlet q = '\"'; f(\"max_pages\", \"raise \\\"max_pages\\\" to {new_limit:?}\");";
    assert_eq!(sentences_in(source), [r#"raise \"max_pages\" to {new_limit:?}"#]);
    let words = ["max_pages", "maxPages", "{new_limit", "Raise", "MiB", "_meta", "server__"];
    assert_eq!(words.map(is_identifier), [true, true, false, false, false, false, false]);
}

fn is_identifier(word: &str) -> bool {
    let has_joint = word.contains(|c: char| c == '_' || c.is_ascii_uppercase());
    word.starts_with(|c: char| c.is_ascii_lowercase()) && has_joint && !word.contains("__")
}

/// Leaves out the tests, and the files whose strings are lists of keys or documentation.
fn source_files(folder: &Path) -> Vec<PathBuf> {
    const SKIPPED: [&str; 4] = ["tests.rs", "fuzzing", "nulls.rs", "secrets"];
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let kept = paths.filter(|path| !SKIPPED.iter().any(|name| path.ends_with(name)));
    kept.flat_map(|path| if path.is_dir() { source_files(&path) } else { vec![path] }).collect()
}

/// The string literals that have a space in them, up to the file's first test.
fn sentences_in(source: &str) -> Vec<&str> {
    let mut rest = source.split("#[test]").next().unwrap().split("\nmod tests {").next().unwrap();
    let mut sentences = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("r#\"") {
            rest.find("\"#").unwrap() + 2
        } else if let Some(character) = ["'\"'", "'\\\"'"].iter().find(|character| rest.starts_with(**character)) {
            character.len()
        } else if first == '"' {
            let mut end = 1;
            while rest.as_bytes()[end] != b'"' {
                end += if rest.as_bytes()[end] == b'\\' { 2 } else { 1 };
            }
            sentences.extend(Some(&rest[1..end]).filter(|text| text.contains(' ')));
            end + 1
        } else {
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    sentences
}
