//! Questions for the person at the terminal, a line at a time.

use std::env;
use std::io::{self, IsTerminal};

use super::{BOLD, signals, status, styled};
use crate::input::values;

pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` at the end of input, which is Ctrl-D.
pub fn line(prompt: &str) -> Option<String> {
    status::interrupt(&styled(BOLD, prompt));
    let mut line = String::new();
    if io::stdin().read_line(&mut line).ok()? == 0 || signals::token().is_cancelled() {
        status::interrupt("\n");
        return None;
    }
    Some(line.trim_end_matches(['\n', '\r']).into())
}

/// Like [`line`], with what is typed kept off the screen.
pub fn hidden_line(prompt: &str) -> Option<String> {
    if signals::token().is_cancelled() {
        return None;
    }
    status::clear();
    rpassword::prompt_password(styled(BOLD, prompt)).ok()
}

pub fn yes_or_no(question: &str, default: bool) -> Option<bool> {
    loop {
        let answer = line(&format!("{question} [{}] ", if default { "Y/n" } else { "y/N" }))?;
        if let Some(answer) = values::boolean(answer.trim()).or(answer.trim().is_empty().then_some(default)) {
            return Some(answer);
        }
    }
}

/// Whether the user's browser took `url`. Over SSH it would open where nobody sees it.
pub fn open_in_browser(url: &str) -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    (!is_set("SSH_CONNECTION") || is_set("BROWSER") || is_set("DISPLAY")) && webbrowser::open(url).is_ok()
}
