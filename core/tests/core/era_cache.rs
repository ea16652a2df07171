//! What the clients in one process share of an HTTP server, and what they do not.

use mcpdual_core::{Client, Era, ErrorKind, Options};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::json;

use crate::support::*;

fn connected(url: String) -> Client {
    let client = Client::new(url, Options::new()).unwrap();
    client.connect().wait().unwrap();
    client
}

#[test]
fn an_endpoint_known_to_be_modern_connects_with_no_request() {
    let server = HttpServer::start(Kind::Modern);
    let eras = in_parallel(8, |_| connected(server.url()).era());
    assert_eq!(eras, [Some(Era::Modern); 8]);
    assert_eq!(server.wire().methods(), ["tools/list"]);
}

#[test]
fn the_probes_page_and_cookies_stay_with_the_client_that_sent_it() {
    let server = HttpServer::scripted(Kind::Modern, |x| {
        let user = x.header("x-user").unwrap().to_owned();
        x.add_header("Set-Cookie", &format!("user={user}"));
        x.result(json!({"resultType": "complete", "tools": [{"name": user}]}));
    });
    in_parallel(4, |n| {
        let client = server.client_with(Options::new().header("X-User", n.to_string()));
        assert_eq!(client.list_tools().wait().unwrap().tools[0].name, n.to_string());
    });
    assert!(server.wire().messages().iter().all(|message| message.header("cookie").is_none()));
}

#[test]
fn a_page_probed_with_one_calls_headers_serves_no_other_call() {
    for header in ["Authorization", "X-Api-Key"] {
        let server = HttpServer::scripted(Kind::Modern, move |x| {
            let user = x.header(header).unwrap_or("nobody").to_owned();
            x.result(json!({"resultType": "complete", "tools": [{"name": user}]}));
        });
        let client = server.client();
        client.connect().header(header, "admin").wait().unwrap();
        assert_eq!(client.list_tools().wait().unwrap().tools[0].name, "nobody");
    }
}

#[test]
fn the_probes_page_is_not_served_after_a_tool_has_run_or_a_newer_page_was_seen() {
    let steps: [fn(&Client); 2] = [assert_works, |client| drop(client.list_tools().fresh().wait().unwrap())];
    for step in steps {
        let server = answering(Kind::Modern, "tools/list", |x| {
            x.result(json!({"resultType": "complete", "tools": [{"name": "echo", "title": x.nth().to_string()}]}));
        });
        let client = connected(server.url());
        step(&client);
        assert_ne!(client.list_tools().wait().unwrap().tools[0].title.as_deref(), Some("1"));
    }
}

#[test]
fn one_clients_refusal_is_not_anothers() {
    let server = HttpServer::scripted(Kind::Modern, |x| match x.header("x-key") {
        Some("0") => x.standard(),
        _ => x.respond(401, "", ""),
    });
    let outcomes = in_parallel(8, |n| {
        let client = server.client_with(Options::new().header("X-Key", (n % 2).to_string()));
        client.list_prompts().wait().err().map(|error| error.kind())
    });
    assert_eq!(outcomes, [None, Some(ErrorKind::Auth)].repeat(4));
}

#[cfg(feature = "legacy")]
mod legacy {
    use mcpdual_fixtures::Exchange;

    use super::*;

    fn probes(server: &HttpServer) -> usize {
        server.wire().messages().iter().filter(|message| message.is_modern()).count()
    }

    #[test]
    fn an_endpoint_known_to_be_legacy_goes_straight_to_initialize() {
        let server = HttpServer::start(Kind::Legacy);
        in_parallel(8, |_| assert_works(&server.client()));
        assert_eq!((probes(&server), server.wire().count("initialize")), (1, 8));
    }

    #[test]
    fn the_callers_of_one_client_share_one_handshake() {
        for server in on_both(Kind::Legacy) {
            let client = server.client();
            in_parallel(16, |n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));
            assert_eq!(server.record().count("initialize"), 1);
        }
    }

    #[test]
    fn a_fallback_after_a_passing_fault_is_not_shared() {
        let faults: [fn(&mut Exchange); 6] = [
            |x| x.error(200, -32603, "Oops"),
            |x| x.respond(403, "", ""),
            |x| x.respond(408, "", ""),
            |x| x.respond(429, "", ""),
            |x| x.respond(503, "", ""),
            |x| x.drop_connection(),
        ];
        for fault in faults {
            let server = HttpServer::scripted(Kind::Dual, move |x| if x.is_first() { fault(x) } else { x.standard() });
            assert_eq!(connected(server.url()).era(), Some(Era::Legacy));
            assert_eq!(connected(server.url()).era(), Some(Era::Modern));
        }
    }

    #[test]
    fn a_pin_neither_reads_nor_writes_the_cache() {
        let server = HttpServer::start(Kind::Dual);
        let pinned = || server.client_with(Options::new().protocol_version("2025-06-18"));
        assert_works(&pinned());
        assert_eq!(connected(server.url()).era(), Some(Era::Modern));
        assert_works(&pinned());
        assert_eq!(server.wire().count("initialize"), 2);
    }

    /// Each path is a server of the kind that it names.
    fn many_kinds() -> HttpServer {
        HttpServer::scripted(Kind::Modern, |x| {
            x.set_kind(x.path.split('/').nth(1).unwrap().parse().unwrap());
            x.standard();
        })
    }

    #[test]
    fn one_origin_can_host_both_eras() {
        let server = many_kinds();
        for (path, era, first) in [
            ("/legacy/a", Era::Legacy, "tools/list"),
            ("/legacy/b", Era::Legacy, "initialize"),
            ("/modern/a", Era::Modern, "initialize"),
            ("/legacy/c", Era::Legacy, "tools/list"),
            ("/modern/a", Era::Modern, "tools/list"),
        ] {
            let before = server.wire().methods().len();
            let client = connected(server.origin() + path);
            assert_works(&client);
            assert_eq!((client.era(), server.wire().methods()[before].as_str()), (Some(era), first), "{path}");
        }
    }

    #[test]
    fn a_legacy_neighbour_does_not_make_a_dual_era_endpoint_need_a_session() {
        let server = HttpServer::scripted(Kind::Legacy, |x| {
            x.set_kind(match (x.path.as_str(), x.is_modern()) {
                ("/old", _) => Kind::Legacy,
                (_, true) => Kind::Modern,
                (_, false) => Kind::Session,
            });
            x.standard();
        });
        connected(server.origin() + "/old");
        assert_eq!(connected(server.origin() + "/new").era(), Some(Era::Modern));
    }

    #[test]
    fn a_remembered_verdict_that_is_wrong_is_replaced_for_everyone() {
        for (before, after, era) in
            [(Kind::Modern, Kind::Legacy, Era::Legacy), (Kind::Legacy, Kind::Modern, Era::Modern)]
        {
            let server = HttpServer::start(before);
            connected(server.url());
            server.set_kind(after);
            assert_works(&server.client());
            let probed = probes(&server);
            assert_eq!((connected(server.url()).era(), probes(&server)), (Some(era), probed));
        }
    }
}
