//! Questions, progress and Ctrl-C, on a pseudo-terminal.

use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

fn last_answer(server: &HttpServer) -> Value {
    server.wire().sent("tools/call").last().unwrap().params()["inputResponses"]["answer"].clone()
}

#[test]
fn a_form_is_checked_and_can_be_edited() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    let mut running = home.on(&server, &["call", "ask"]).on_terminal();
    running.expect(&format!("{} asks:", server.url()));
    running.expect("Who are you?");
    running.reply("age (integer) [30]", "old\n");
    running.reply("it must be integer", "41\n");
    running.reply("[green]", "1\n");
    running.reply("Name (string, required)", "\n");
    running.reply("an answer is required", "007\n\nno\n");
    running.reply("Send these answers?", "edit\n");
    running.reply("[41]", "42\n\n\n\n\n");
    running.reply("Send these answers?", "\n");
    running.exits(0);
    let content = json!({"age": 42, "color": "red", "name": "007", "score": 1.5, "subscribe": false});
    assert_eq!(last_answer(&server), json!({"action": "accept", "content": content}));
}

#[test]
fn titled_choices_and_bounds_are_honoured() {
    let options = json!([{"const": "a", "title": "First"}, {"const": "b", "title": "Second\u{1b}[2J"}]);
    let schema = json!({"type": "object", "properties": {
        "many": {"type": "array", "items": {"anyOf": options}, "minItems": 2},
        "one": {"type": "string", "oneOf": options},
        "size": {"type": "integer", "maximum": 9},
    }});
    let request = json!({"method": "elicitation/create", "params": {"message": "Pick.", "requestedSchema": schema}});
    let server = HttpServer::scripted(Kind::Modern, move |x| match (x.method(), x.nth()) {
        ("tools/call", 1) => x.result(json!({"resultType": "input_required", "inputRequests": {"answer": request}})),
        ("tools/call", _) => complete(x, json!({})),
        _ => x.standard(),
    });
    let home = Home::new();
    let mut running = home.on(&server, &["call", "echo"]).on_terminal();
    running.reply("1. First", "2\n");
    running.reply("at least 2 items", "First, 2\nc\n");
    running.reply("it must be a|b", "b\n10\n");
    running.reply("at most 9", "\ny\n");
    assert!(!running.exits(0).contains("\x1b[2J"));
    assert_eq!(last_answer(&server)["content"], json!({"many": ["a", "b"], "one": "b"}));
}

#[test]
fn a_form_can_be_declined_or_cancelled() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    for (keys, action) in [("/decline\n", "decline"), ("\n\nAda\n\n\nn\n", "decline"), (CTRL_D, "cancel")] {
        let mut running = home.on(&server, &["call", "ask"]).on_terminal();
        running.reply("[30]", keys);
        running.exits(0);
        assert_eq!(last_answer(&server), json!({"action": action}));
    }
}

#[test]
fn a_page_is_opened_only_after_a_yes() {
    const URL: &str = "https://example.invalid/consent?ticket=1";
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    for (keys, action) in [("\n", "decline"), ("y\n", "accept")] {
        assert!(!home.path().join("opened").exists());
        let mut running = home.on(&server, &["call", "visit"]).env("BROWSER", home.browser()).on_terminal();
        running.expect(URL);
        running.reply("Open it?", keys);
        if action == "accept" {
            // Before the command exits, which hangs up its terminal and the browser with it.
            assert_eq!(home.opened(), URL);
            running.press("\n");
        }
        running.exits(0);
        assert_eq!(last_answer(&server)["action"], action);
    }
}

#[test]
fn with_no_terminal_no_elicitation_is_declared() {
    let server = HttpServer::start(Kind::Modern);
    run(&server, &["call", "ask"]).fails(7, &["elicitation", "terminal"]);
    assert_eq!(server.wire().sent("tools/call")[0].meta()["io.modelcontextprotocol/clientCapabilities"], json!({}));
}

#[test]
fn progress_is_drawn_on_a_terminal_and_then_erased() {
    for kind in [Kind::Modern, Kind::Legacy] {
        let (home, server) = (Home::new(), StdioServer::new(kind));
        let screen = home.on(&server, &["call", "progress", "steps=2"]).on_terminal().exits(0);
        assert_has(&screen, &["[############------------]  50% step 1"]);
        assert!(screen.ends_with("\r\x1b[Jdone\r\n"), "{screen:?}");
        assert_eq!(run(&server, &["call", "progress", "steps=2"]).stderr, "");
    }
}

#[test]
fn ctrl_c_at_a_question_leaves_no_process() {
    let (home, server) = (Home::new(), StdioServer::new(Kind::Modern));
    let mut running = home.on(&server, &["call", "ask"]).on_terminal();
    running.reply("[30]", CTRL_C);
    running.exits(130);
    assert_eq!(server.wire().count("tools/call"), 1);
    assert_gone(&server);
}

#[test]
fn ctrl_c_cancels_the_call_and_deletes_the_session() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Session));
    let mut running = home.on(&server, &["call", "hang"]).on_terminal();
    running.reply("[0]", CTRL_C);
    running.exits(130);
    assert_eq!((server.wire().cancelled().len(), server.sessions().len()), (1, 0));
}
