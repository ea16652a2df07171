//! The detection table, the recovery rules and the era cache, as values.

use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use url::Url;

use super::Refusal;
use super::detect::{Detector, Observed, Step};
use super::recovery::{Remedy, for_failure, for_reply, hides_the_outcome};
use super::verdicts::Known;
use super::verdicts::Verdicts;
use crate::base::error::{Error, ErrorKind, Fault};
use crate::base::json::Json;
use crate::base::json::arbitrary::indexed;
use crate::base::version::Era;
use crate::transport::{Answer, Foreign, Head, Reply};
use crate::wire::RpcError;
use crate::wire::method::{DISCOVER, LIST_TOOLS};

const MODERN: &str = "2026-07-28";
const INITIALIZE: Step = Step::Initialize("2025-11-25");
/// In place of a status.
const STDIO: u16 = 0;

fn reply(status: u16, answer: Answer) -> Reply {
    Reply { head: (status != STDIO).then(|| Head { status, ..Head::default() }), answer }
}

fn result(status: u16, result: serde_json::Value) -> Reply {
    reply(status, Answer::Result(indexed(result)))
}

fn error(status: u16, code: i64, own_id: bool, supported: &[&str]) -> Reply {
    let data = Some(Json::trusted(&json!({"supported": supported}).to_string()));
    reply(status, Answer::Error { error: RpcError { code: Some(code), message: String::new(), data }, own_id })
}

fn own(status: u16, code: i64) -> Reply {
    error(status, code, true, &[])
}

fn anonymous(status: u16, code: i64) -> Reply {
    error(status, code, false, &[])
}

fn empty(status: u16) -> Reply {
    reply(status, Answer::Foreign(Foreign::Empty))
}

fn broken(fault: Fault) -> Error {
    Error::new(ErrorKind::Connection, "").with_fault(fault)
}

fn refusal(listed: &[&str]) -> Refusal {
    Refusal { listed: listed.iter().map(|version| version.to_string()).collect(), ..Error::protocol("").into() }
}

fn answers_to_the_opening() -> Vec<(Reply, Step)> {
    vec![
        (result(STDIO, json!({"supportedVersions": ["2040-01-01", MODERN]})), Step::Modern(MODERN)),
        (result(200, json!({"resultType": "complete"})), Step::Modern(MODERN)),
        (error(400, -32022, true, &[MODERN]), Step::Probe(LIST_TOOLS, MODERN)),
        (error(STDIO, -32022, true, &["2025-11-25", MODERN]), Step::Probe(DISCOVER, MODERN)),
        (own(404, -32601), Step::Probe(DISCOVER, MODERN)),
        (anonymous(400, -32020), Step::Probe(DISCOVER, MODERN)),
        (own(400, -32021), Step::Probe(DISCOVER, MODERN)),
        (error(400, -32022, true, &["2024-11-05", "2025-03-26", "2040-01-01"]), Step::Initialize("2025-03-26")),
        (result(STDIO, json!({"supportedVersions": ["2025-06-18"]})), Step::Initialize("2025-06-18")),
        (error(400, -32022, true, &["2040-01-01"]), Step::NoCommonVersion(vec!["2040-01-01".into()])),
        (empty(401), Step::Fail),
        (result(200, json!({"tools": []})), INITIALIZE),
        (result(500, json!({"resultType": "complete"})), INITIALIZE),
        (result(STDIO, json!({"resultType": "complete"})), INITIALIZE),
        (error(400, -32602, true, &[MODERN]), INITIALIZE),
        (own(400, -32022), INITIALIZE),
        (own(200, -32601), INITIALIZE),
        (own(STDIO, -32020), INITIALIZE),
        (empty(404), INITIALIZE),
        (empty(503), INITIALIZE),
    ]
}

#[test]
fn each_answer_to_the_opening_request_has_its_next_step() {
    for (row, (reply, expected)) in answers_to_the_opening().into_iter().enumerate() {
        let mut detector = Detector::new(reply.head.is_some());
        let Step::Probe(asked, version) = detector.opening() else { panic!("the opening is not modern") };
        assert_eq!(detector.after_probe(asked, version, Observed::Reply(&reply)).0, expected, "row {row}");
    }
}

#[test]
fn each_failure_of_the_opening_request_has_its_next_step() {
    let next = |observed| Detector::new(false).after_probe(DISCOVER, MODERN, observed).0;
    let rows = [
        (Error::new(ErrorKind::Connection, "refused"), Step::Fail),
        (Error::new(ErrorKind::Timeout, ""), Step::Fail),
        (Error::protocol("unreadable"), INITIALIZE),
        (broken(Fault::Dropped), INITIALIZE),
        (broken(Fault::Exited), Step::Restart("2025-11-25")),
    ];
    for (error, expected) in &rows {
        assert_eq!(next(Observed::Failure(error)), *expected, "{error:?}");
    }
    assert_eq!(next(Observed::Silence), INITIALIZE);
}

#[test]
fn each_refusal_of_initialize_has_its_next_step() {
    for (refusal, expected) in [
        (refusal(&[]), Step::Probe(DISCOVER, MODERN)),
        (refusal(&["2025-11-25"]), Step::Probe(DISCOVER, MODERN)),
        (refusal(&[MODERN, "2025-03-26"]), Step::Probe(DISCOVER, MODERN)),
        (refusal(&["2025-11-25", "2025-03-26"]), Step::Initialize("2025-03-26")),
        (refusal(&["2020-02-02"]), Step::NoCommonVersion(vec!["2020-02-02".into()])),
        (broken(Fault::Exited).into(), Step::Restart("2025-11-25")),
        (Error::new(ErrorKind::Timeout, "").into(), Step::Fail),
    ] {
        assert_eq!(Detector::new(true).after_refusal("2025-11-25", &refusal).0, expected, "{:?}", refusal.listed);
    }
}

#[test]
fn a_fallback_is_in_doubt_after_what_may_pass() {
    for status in [200, 400, 403, 404, 405, 408, 429, 500, 503] {
        let mut detector = Detector::new(true);
        detector.after_probe(LIST_TOOLS, MODERN, Observed::Reply(&empty(status)));
        assert_eq!(detector.in_doubt, [403, 408, 429, 500, 503].contains(&status), "{status}");
    }
}

#[test]
fn each_answer_to_a_tool_call_has_its_remedy_and_its_certainty() {
    let (resend, recheck) = (Remedy::Recheck { may_resend: true }, Remedy::Recheck { may_resend: false });
    let rows = [
        (Era::Modern, own(400, -32022), resend, false),
        (Era::Legacy, own(STDIO, -32022), Remedy::None, false),
        (Era::Modern, own(STDIO, -32022), recheck, false),
        (Era::Legacy, own(400, -32020), resend, false),
        (Era::Modern, anonymous(400, -32602), resend, false),
        (Era::Legacy, anonymous(404, -32001), resend, false),
        (Era::Modern, empty(405), resend, false),
        (Era::Legacy, own(200, -32022), recheck, false),
        (Era::Legacy, own(400, -32602), recheck, false),
        (Era::Modern, own(404, -32000), recheck, false),
        (Era::Modern, own(400, -32602), Remedy::None, false),
        (Era::Modern, own(404, -32601), Remedy::None, false),
        (Era::Modern, own(400, -32021), Remedy::None, false),
        (Era::Modern, own(200, -32603), Remedy::None, false),
        (Era::Legacy, own(STDIO, -32600), Remedy::None, false),
        (Era::Legacy, anonymous(200, -32000), Remedy::None, false),
        (Era::Modern, empty(429), Remedy::None, false),
        (Era::Legacy, anonymous(200, -32603), Remedy::None, true),
        (Era::Modern, own(500, -32022), Remedy::None, true),
        (Era::Modern, empty(408), Remedy::None, true),
        (Era::Modern, empty(202), Remedy::None, true),
    ];
    for (row, (era, reply, remedy, is_unknown)) in rows.into_iter().enumerate() {
        assert_eq!((for_reply(era, false, &reply, true), hides_the_outcome(&reply)), (remedy, is_unknown), "row {row}");
    }
}

#[test]
fn a_request_that_was_delivered_goes_again_only_if_it_is_harmless() {
    for (fault, delivered, has_effects, expected) in [
        (Fault::Dropped, false, true, Remedy::Resend),
        (Fault::Exited, false, true, Remedy::Resend),
        (Fault::Dropped, true, false, Remedy::Resend),
        (Fault::Dropped, true, true, Remedy::None),
        (Fault::Exited, true, true, Remedy::None),
        (Fault::Exited, true, false, Remedy::None),
    ] {
        assert_eq!(
            for_failure(
                &if delivered { broken(fault).maybe_received() } else { broken(fault).not_received() },
                has_effects
            ),
            expected
        );
    }
}

fn url(rest: impl std::fmt::Display) -> Url {
    format!("https://{rest}").parse().unwrap()
}

#[test]
fn a_legacy_verdict_lasts_an_hour_and_a_modern_one_until_it_is_forgotten() {
    let (verdicts, now) = (Verdicts::default(), Instant::now());
    let get = |rest, seconds| verdicts.get(&url(rest), now + Duration::from_secs(seconds));
    verdicts.record(&url("old.test/a"), Era::Legacy, "2025-03-26", now);
    verdicts.record(&url("new.test/a"), Era::Modern, MODERN, now);
    assert_eq!(get("old.test/a", 3599), Known::Endpoint(Era::Legacy, "2025-03-26"));
    assert_eq!(get("old.test/b", 3599), Known::LegacyOrigin);
    assert_eq!(get("new.test/a", 999_999), Known::Endpoint(Era::Modern, MODERN));
    verdicts.forget(&url("new.test/a"));
    for (rest, seconds) in [("old.test/a", 3600), ("old.test/b", 3600), ("old.test:8443/a", 0), ("new.test/a", 0)] {
        assert_eq!(get(rest, seconds), Known::Nothing, "{rest}");
    }
}

#[test]
fn the_oldest_verdicts_make_room() {
    let (verdicts, now) = (Verdicts::default(), Instant::now());
    let endpoint = |n| url(format!("host.test/{n}"));
    (0..5000).for_each(|n| verdicts.record(&endpoint(n), Era::Modern, MODERN, now + Duration::from_millis(n)));
    assert_eq!(verdicts.get(&endpoint(0), now), Known::Nothing);
    assert_eq!(verdicts.get(&endpoint(4000), now), Known::Endpoint(Era::Modern, MODERN));
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn detection_ends_whatever_the_server_does_and_is_modern_only_on_a_result(
        is_http in any::<bool>(),
        turns in vec((0..24_usize, select(vec![vec![], vec![MODERN], vec!["2025-03-26"], vec!["2025-06-18"]])), 10),
    ) {
        let (answers, mut detector, exit) = (answers_to_the_opening(), Detector::new(is_http), broken(Fault::Exited));
        let mut step = detector.opening();
        for (choice, listed) in turns {
            let reply = answers.get(choice).map(|(reply, _)| reply);
            step = match step {
                Step::Probe(asked, version) => {
                    detector.after_probe(asked, version, reply.map_or(Observed::Failure(&exit), Observed::Reply)).0
                }
                Step::Initialize(version) | Step::Restart(version) => {
                    detector.after_refusal(version, &reply.map_or(exit.clone().into(), |_| refusal(&listed))).0
                }
                _ => return Ok(()),
            };
            let is_result = reply.is_some_and(|reply| matches!(reply.answer, Answer::Result(_)));
            prop_assert!(is_result || !matches!(step, Step::Modern(_)));
        }
        prop_assert!(false, "still at {:?}", step);
    }
}
