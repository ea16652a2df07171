use crate::config::env_file;
use crate::{Config, Error, ErrorKind, Options, printable};

/// A config file gives servers, or errors that are fit to print. No client is made.
pub fn config(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Err(line) = env_file::parse(&text) {
        assert!((1..=text.split(['\n', '\r']).count()).contains(&line));
    }
    let config = match Config::parse(&text) {
        Ok(config) => config.input("given", "${input:given}"),
        Err(error) => return check(&error),
    };
    // Expansion would read the files that these name, and an escape could spell them.
    if ["file:", "envFile", "\\"].iter().any(|word| text.contains(word)) {
        return;
    }
    config.names().filter_map(|name| config.server(name, Options::new()).err()).for_each(|error| check(&error));
}

fn check(error: &Error) {
    assert!(matches!(error.kind(), ErrorKind::Config | ErrorKind::Unsupported), "{error:?}");
    assert_eq!(printable(error.message()), error.message());
}
