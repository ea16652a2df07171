//! Holds what a caller was told against what the server did.

use mcpdual_core::{Error, ErrorKind, Result};

use crate::ledger::Runs;
use crate::plan::{Fate, Fault, Weather};
use crate::server::OWN_ERROR;

#[derive(Debug)]
pub struct Record {
    pub call: usize,
    pub fate: Fate,
    pub runs: Runs,
    pub outcome: Result<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Repeated,
    WrongAnswer,
    Hang,
    WrongOutcome,
    NeedlessFailure,
    Leak,
}

impl Finding {
    pub const ALL: [(Self, &str); 6] = [
        (Self::Repeated, "repeated calls"),
        (Self::WrongAnswer, "wrong answers"),
        (Self::Hang, "hangs"),
        (Self::WrongOutcome, "wrong outcome_unknown"),
        (Self::NeedlessFailure, "needless failures"),
        (Self::Leak, "leaks"),
    ];
}

pub fn judge(weather: Weather, record: &Record) -> Option<Finding> {
    let Record { call, fate, runs, outcome } = record;
    if runs.begun > 1 || runs.resumed > 1 {
        return Some(Finding::Repeated);
    }
    match outcome {
        Ok(text) if fate.is_read => (*text != format!("Note {call}")).then_some(Finding::WrongAnswer),
        Ok(text) => (*text != call.to_string() || runs.begun == 0).then_some(Finding::WrongAnswer),
        Err(error) => judge_failure(weather, record, error),
    }
}

fn judge_failure(weather: Weather, Record { call, fate, runs, .. }: &Record, error: &Error) -> Option<Finding> {
    let is_own_error = error.message().contains(&format!("{OWN_ERROR}{call}!"));
    let was_refused = runs.begun == 0 && matches!(error.status(), Some(400..500));
    // A 401 invites the caller to try again, so one that follows the run must carry the flag.
    let invites_retry = is_own_error && error.kind() == ErrorKind::Auth;
    let is_known = fate.is_read || (!invites_retry && (is_own_error || was_refused || weather == Weather::Refusals));
    let is_flag_wrong = if is_known { error.outcome_unknown() } else { runs.begun > 0 && !error.outcome_unknown() };
    let must_succeed = matches!(weather, Weather::OneChange | Weather::Local) && fate.fault.is_harmless();

    if error.message().contains(OWN_ERROR) && !is_own_error {
        Some(Finding::WrongAnswer)
    } else if error.kind() == ErrorKind::Timeout && !matches!(fate.fault, Fault::Silence | Fault::Impatient) {
        Some(Finding::Hang)
    } else if is_flag_wrong || (weather == Weather::Refusals && runs.begun > 0 && !is_own_error) {
        Some(Finding::WrongOutcome)
    } else {
        (must_succeed || error.kind() == ErrorKind::Internal).then_some(Finding::NeedlessFailure)
    }
}

#[cfg(test)]
mod tests {
    use super::Finding::*;
    use super::*;

    #[test]
    fn each_kind_of_wrong_is_found() {
        let failure = |kind, text: &str| Err(Error::new(kind, text));
        let own_error = |call| failure(ErrorKind::Protocol, &format!("{OWN_ERROR}{call}!"));
        let lost = || failure(ErrorKind::Connection, "lost");
        for (row, (weather, begun, outcome, expected)) in [
            (Weather::Storm, 1, Ok("7".into()), None),
            (Weather::Storm, 1, own_error(7), None),
            (Weather::Storm, 0, lost(), None),
            (Weather::Storm, 2, Ok("7".into()), Some(Repeated)),
            (Weather::Storm, 1, Ok("8".into()), Some(WrongAnswer)),
            (Weather::Storm, 0, Ok("7".into()), Some(WrongAnswer)),
            (Weather::Storm, 1, own_error(77), Some(WrongAnswer)),
            (Weather::Storm, 0, failure(ErrorKind::Timeout, "late"), Some(Hang)),
            (Weather::Storm, 1, lost(), Some(WrongOutcome)),
            (Weather::Storm, 1, failure(ErrorKind::Auth, &format!("{OWN_ERROR}7!")), Some(WrongOutcome)),
            (Weather::Local, 0, lost(), Some(NeedlessFailure)),
        ]
        .into_iter()
        .enumerate()
        {
            let fate = Fate { fault: Fault::None, change: None, is_read: false, is_awaited: false };
            let record = Record { call: 7, fate, runs: Runs { begun, resumed: 0 }, outcome };
            assert_eq!(judge(weather, &record), expected, "row {row}");
        }
    }
}
