//! The person at the terminal. Messages, questions and progress go to stderr, which leaves stdout to the result.

pub mod ask;
pub mod elicit;
pub mod log;
pub mod signals;
pub mod status;

use std::env;
use std::io::{self, IsTerminal};

use anstyle::{AnsiColor, Style};
use mcpdual_core::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn has_colour(is_terminal: bool) -> bool {
    understands_escapes(is_terminal) && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn understands_escapes(is_terminal: bool) -> bool {
    is_terminal && env::var_os("TERM").map_or(cfg!(unix), |name| name != "dumb")
}

pub fn error(text: &str) {
    say(BAD.bold(), "error: ", text);
}

pub fn warning(text: &str) {
    say(DOUBTFUL.bold(), "warning: ", text);
}

pub fn hint(text: &str) {
    say(BOLD, "hint: ", text);
}

/// Writes a line that starts with `label` in `style`.
pub fn say(style: Style, label: &str, text: &str) {
    status::interrupt(&format!("{}{}\n", styled(style, label), printable(text)));
}

fn styled(style: Style, text: &str) -> String {
    let style = if has_colour(io::stderr().is_terminal()) { style } else { PLAIN };
    format!("{style}{}{style:#}", printable(text))
}
