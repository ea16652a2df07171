//! Tells the user why the command failed.

use mcpdual_core::{Error, ErrorKind};

use crate::failure::{Failure, exit_code};
use crate::output::Output;
use crate::terminal;

/// Returns the exit code.
pub fn report(failure: Failure, out: &mut Output) -> u8 {
    let _ = out.flush();
    match failure {
        Failure::OutputClosed => 0,
        Failure::Shown(code) => code,
        Failure::Error { error, hint } => {
            let is_told = out.is_json
                && out.json(&format!("{{\"error\":{}}}", error.to_json())).and_then(|()| out.flush()).is_ok();
            if !is_told {
                terminal::error(error.message());
                if let Some(hint) = hint.or_else(|| command_hint(&error)) {
                    terminal::hint(&hint);
                }
            }
            exit_code(error.kind().as_str())
        }
    }
}

fn wants_a_person(error: &Error) -> bool {
    let data = error.data().and_then(|data| data.parse::<serde_json::Value>().ok());
    data.is_some_and(|data| data["requiredCapabilities"]["elicitation"].is_object()) && !terminal::ask::has_person()
}

/// Advice that holds only in the command.
fn command_hint(error: &Error) -> Option<String> {
    let hint = match error.kind() {
        ErrorKind::Timeout => "-v shows each step",
        ErrorKind::Version => "`mcpdual probe` lists the versions that a server supports",
        ErrorKind::Unsupported if wants_a_person(error) => "run the command at a terminal, where it can ask you",
        _ => return None,
    };
    Some(hint.into())
}
