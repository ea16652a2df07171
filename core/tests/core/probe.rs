//! The report of which versions a server supports.

use std::time::Duration;

use mcpdual_core::{Options, ProbeReport, probe};
use mcpdual_fixtures::{Config, HttpServer, Kind, MODERN_VERSION};

use crate::support::*;

fn report_on(server: &dyn Server) -> ProbeReport {
    probe(server.target(), Options::new()).wait().unwrap()
}

fn evidence(report: &ProbeReport) -> Vec<&str> {
    report.versions.iter().map(|row| row.evidence.as_str()).collect()
}

#[test]
fn a_dual_era_server_lists_every_version_and_is_always_asked() {
    for server in on_both(Kind::Dual) {
        assert_works(&server.client());
        let before = server.record().messages().len();
        let report = report_on(&*server);
        assert_eq!((report.era.as_str(), report.protocol_version.as_deref()), ("modern", Some(MODERN_VERSION)));
        assert_eq!(evidence(&report), ["listed"; 6]);
        assert_eq!(report.server_info.unwrap().name, "mcpdual-fixture");
        assert!(report.capabilities.unwrap().tools.is_some() && report.error.is_none());
        assert!(server.record().messages().len() > before);
    }
}

#[test]
fn a_server_with_nothing_in_common_is_unknown_but_its_list_is_shown() {
    for server in on_both(Config::new(Kind::Modern).modern_versions(&["2040-01-01"])) {
        let report = report_on(&*server);
        assert_eq!((report.era.as_str(), report.error.unwrap().kind.as_str()), ("unknown", "version"));
        assert_eq!(report.supported_versions, ["2040-01-01"]);
    }
}

#[test]
fn a_timeout_or_a_status_alone_never_means_legacy() {
    let silent = HttpServer::scripted(Kind::Legacy, |x| x.hang());
    let report = probe(silent.url(), Options::new().connect_timeout(Duration::from_millis(200))).wait().unwrap();
    assert_eq!((report.era.as_str(), report.error.unwrap().kind.as_str()), ("unknown", "timeout"));

    for status in [400, 401, 404, 500] {
        let report = report_on(&HttpServer::scripted(Kind::Legacy, move |x| x.respond(status, "", "")));
        assert_eq!((report.era.as_str(), evidence(&report)), ("unknown", vec!["unknown"; 6]));
        assert!(report.error.unwrap().message.contains(&status.to_string()));
    }
}

#[cfg(feature = "legacy")]
mod legacy {
    use mcpdual_fixtures::Event;

    use super::*;

    #[test]
    fn a_modern_server_refuses_the_legacy_revisions() {
        for server in on_both(Kind::Modern) {
            let report = report_on(&*server);
            assert_eq!(evidence(&report), ["listed", "refused", "refused", "refused", "refused", "refused"]);
            assert_eq!(
                (report.supported_versions, report.session_required),
                (vec![MODERN_VERSION.into()], Some(false))
            );
        }
    }

    #[test]
    fn each_revision_is_confirmed_by_its_own_initialize_one_process_at_a_time() {
        for server in on_both(Config::new(Kind::Legacy).legacy_versions(&["2025-06-18", "2024-11-05"])) {
            let report = report_on(&*server);
            assert_eq!((report.era.as_str(), report.protocol_version.as_deref()), ("legacy", Some("2025-06-18")));
            assert_eq!(evidence(&report)[1..], ["refused", "confirmed", "refused", "confirmed", "refused"]);
            assert_eq!(report.supported_versions, ["2025-06-18", "2024-11-05"]);
            assert_eq!(report.session_required, Some(false));
            assert!(!server.record().events().iter().any(|event| matches!(event, Event::Start { overlaps: true, .. })));
            assert!(!server.record().starts().into_iter().any(mcpdual_fixtures::is_running));
            server.record().assert_fallback_limits();
        }
    }

    #[test]
    fn sessions_are_reported_and_none_is_left_open() {
        let server = HttpServer::start(Kind::Session);
        let report = report_on(&server);
        assert_eq!((report.session_required, report.supported_versions.len()), (Some(true), 5));
        assert_eq!((server.sessions().len(), server.wire().count("server/discover")), (0, 0));

        let odd = HttpServer::start(Config::new(Kind::Session).legacy_versions(&["2020-02-02"]));
        assert_eq!((report_on(&odd).era.as_str(), odd.sessions().len()), ("unknown", 0));
    }

    #[test]
    fn a_refusal_for_another_reason_leaves_the_version_unknown() {
        let server = answering(Kind::Legacy, "initialize", |x| match x.nth() {
            1 => x.standard(),
            _ => x.error(400, -32600, "Already initialized"),
        });
        assert_eq!(evidence(&report_on(&server)), ["refused", "confirmed", "unknown", "unknown", "unknown", "unknown"]);
    }

    #[test]
    fn a_probe_that_met_a_fault_leaves_the_modern_version_unknown() {
        let server = answering(Kind::Legacy, "tools/list", |x| x.respond(500, "", ""));
        assert_eq!(evidence(&report_on(&server))[..2], ["unknown", "confirmed"]);
    }
}
