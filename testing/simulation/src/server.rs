//! The fixture server, with each call's fault put into its answer.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use mcpdual_fixtures::{Admission, Config, Exchange, HttpServer, Message, ResetCode, Tls, TlsServer, serve_stdio};
use serde_json::{Value, json};

use crate::ledger::Ledger;
use crate::plan::{Change, Fault, Plan, Weather, kind_on, pick};
use crate::routes::Routes;

pub const NOTES: &str = "fixture://notes/";
/// Followed by the number of the call.
pub const OWN_ERROR: &str = "The tool failed for call ";

pub struct Script {
    plan: Plan,
    ledger: Ledger,
    /// Tells the processes of one episode apart.
    start: u64,
    arrived: Mutex<HashSet<usize>>,
    /// The calls that HTTP/2 has seen, which it may have turned away before they arrived.
    framed: Mutex<HashSet<usize>>,
    routes: Routes,
}

impl Script {
    pub fn new(plan: Plan, ledger: &Path) -> Self {
        let ledger = Ledger::open(ledger);
        Self {
            plan,
            start: ledger.note_start(),
            ledger,
            arrived: Mutex::default(),
            framed: Mutex::default(),
            routes: Routes::default(),
        }
    }

    pub fn serve_http(self: Arc<Self>) -> HttpServer {
        let (plan, connections) = (self.plan, AtomicU64::new(0));
        let wrap = move |socket| {
            let mut rng = plan.rng("connection", connections.fetch_add(1, Ordering::Relaxed));
            let is_cut = plan.weather == Weather::Storm && rng.u8(..8) == 0;
            Ok(CutInput { socket, left: if is_cut { rng.usize(..4000) } else { usize::MAX } })
        };
        HttpServer::wrapped(Config { history: false, ..Config::new(plan.kind).sse(plan.sse) }, wrap, move |x| {
            self.answer(x)
        })
    }

    pub fn serve_http2(self: Arc<Self>, max_streams: u32) -> TlsServer {
        let (config, script) =
            (Config { history: false, ..Config::new(self.plan.kind).sse(self.plan.sse) }, self.clone());
        let tls = Tls::new().max_streams(max_streams).admit(move |message| script.admit(message));
        TlsServer::scripted(config, tls, move |x| self.answer(x))
    }

    fn admit(&self, message: &Message) -> Admission {
        match call_of(message).map(|call| (call, self.plan.fate(call).fault)) {
            Some((call, Fault::Frame(admission))) if self.framed.lock().unwrap().insert(call) => admission,
            // A GOAWAY that covers a call must not pass for leave to send it again when its answer is then lost.
            Some((call, Fault::Cut)) if self.plan.rng("go away", call as u64).bool() => Admission::ServeAndGoAway,
            _ => Admission::Serve,
        }
    }

    /// A server that has crashed may come back in another era.
    pub fn serve_stdio(&self) {
        let kind = kind_on(false, &mut self.plan.rng("kind", self.start));
        serve_stdio(Config { history: false, ..Config::new(kind) }, |x| self.answer(x));
    }

    fn answer(&self, x: &mut Exchange) {
        match call_of(x) {
            Some(call) => self.answer_call(x, call),
            None => self.answer_handshake(x),
        }
    }

    fn answer_handshake(&self, x: &mut Exchange) {
        let rng = &mut self.plan.rng(x.method(), self.start << 32 | x.nth());
        let is_rough = matches!(self.plan.weather, Weather::Refusals | Weather::Storm);
        // On stdio the first call follows `initialized` at once. It would overtake a pause, and be lost in an exit.
        let is_followed = !x.is_http() && x.method() == "notifications/initialized";
        let is_spared = matches!(x.method(), "" | "notifications/cancelled")
            || (is_followed && self.plan.weather == Weather::Refusals);
        match rng.u8(..24) {
            0 if is_rough && !is_spared => return self.break_off(x, rng),
            1 if is_rough && x.is_http() => {
                return x.respond(pick(rng, &[403, 429, 500, 503]), "text/plain", "Not now");
            }
            2 if !is_followed => _ = x.pause(Duration::from_millis(2)),
            _ => {}
        }
        if x.method() == "tools/list" {
            let response = x.standard_response();
            self.pass_on(x, &response);
        } else {
            x.standard();
        }
    }

    fn answer_call(&self, x: &mut Exchange, call: usize) {
        let (fate, rng) = (self.plan.fate(call), &mut self.plan.rng("answer", call as u64));
        // A fault that follows the run stays for every arrival, so that nothing hides a second run.
        if !fate.fault.follows_the_run() && self.arrived.lock().unwrap().insert(call) {
            apply(x, fate.change);
            match fate.fault {
                Fault::Refused(status) => return x.respond(status, "text/plain", "Refused"),
                Fault::Unavailable => return x.respond(503, "text/plain", "Unavailable"),
                Fault::Dropped => return self.break_off(x, rng),
                _ => {}
            }
        }
        let response = x.standard_response();
        if !response.contains(r#""result":"#) {
            return self.pass_on(x, &response);
        }
        // A legacy server knows nothing of state, so to it every call is a new one.
        let is_resumed = x.is_modern() && x.params().get("requestState").is_some();
        if !fate.is_read {
            self.ledger.note_run(call, is_resumed);
        }
        if fate.fault.follows_the_run() && !is_resumed {
            apply(x, fate.change);
        }
        x.read_on();
        match fate.fault {
            Fault::None | Fault::Slow if self.plan.shares_session => {
                self.routes.answer(x, response, Duration::from_micros(rng.u64(..3000)));
            }
            Fault::Slow => {
                x.pause(Duration::from_micros(rng.u64(..3000)));
                x.reply(200, response);
            }
            Fault::Untidy => answer_untidily(x, &response, rng),
            Fault::OwnError(status) => x.reply(status, own_error(x, call, status, rng)),
            Fault::Masked => mask(x, rng),
            Fault::Cut if rng.u8(..4) == 0 => self.cut(x, 404, &own_error(x, call, 404, rng), rng),
            Fault::Cut => self.cut(x, 200, &response, rng),
            Fault::NotYet if x.is_modern() && !is_resumed => {
                x.result(json!({"resultType": "input_required", "requestState": "begun"}));
            }
            Fault::Silence => x.hang(),
            Fault::Cancelled => {
                let progress = json!({"progressToken": x.meta()["progressToken"], "progress": 1});
                x.send(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}));
                x.hang();
            }
            _ => x.reply(200, response),
        }
    }

    /// On HTTP/2 a lost connection takes other calls with it, which only a storm may do.
    fn break_off(&self, x: &mut Exchange, rng: &mut Rng) {
        if !x.is_http() {
            std::process::exit(1);
        }
        if self.plan.weather == Weather::Storm && rng.u8(..4) == 0 {
            return x.drop_connection();
        }
        let codes = [ResetCode::NO_ERROR, ResetCode::INTERNAL_ERROR, ResetCode::CANCEL, ResetCode::ENHANCE_YOUR_CALM];
        x.reset_stream(pick(rng, &codes));
    }

    fn cut(&self, x: &mut Exchange, status: u16, response: &str, rng: &mut Rng) {
        if self.plan.http2_streams.is_some() {
            write_part_in_frames(x, status, response, rng);
        } else {
            write_part(x, status, response, rng);
        }
        self.break_off(x, rng);
    }

    /// Sends the fixture's own response, with the status that goes with it.
    fn pass_on(&self, x: &mut Exchange, response: &str) {
        let parsed: Value = serde_json::from_str(response).unwrap_or_default();
        match parsed["error"]["code"].as_i64() {
            Some(-32001) if self.plan.echoes_id => x.error(404, -32001, "Session not found"),
            Some(-32001) => x.reply(404, response),
            None | Some(-32600) => x.reply(200, response),
            Some(_) => x.reply(400, response),
        }
    }
}

fn apply(x: &Exchange, change: Option<Change>) {
    match change {
        Some(Change::Kind(kind)) => x.set_kind(kind),
        Some(Change::SessionsLost) => x.expire_sessions(),
        None => {}
    }
}

fn call_of(message: &Message) -> Option<usize> {
    let call = match message.method() {
        "tools/call" => message.arguments()["text"].as_str(),
        "resources/read" => message.name().strip_prefix(NOTES),
        _ => None,
    };
    call?.parse().ok()
}

fn own_error(x: &Exchange, call: usize, status: u16, rng: &mut Rng) -> String {
    // A gateway's tool passes on the last two. Only HTTP's status tells them from a refusal.
    let codes = [-32603, -32602, -32601, -32600, -32000, 7, -32020, -32022];
    let code = pick(rng, if x.is_http() && status == 200 { &codes } else { &codes[..6] });
    json!({"jsonrpc": "2.0", "id": x.id(), "error": {"code": code, "message": format!("{OWN_ERROR}{call}!")}})
        .to_string()
}

fn answer_untidily(x: &mut Exchange, response: &str, rng: &mut Rng) {
    let stray = json!({"jsonrpc": "2.0", "id": u32::MAX, "result": {"content": [{"type": "text", "text": "stray"}]}});
    x.send(stray);
    if x.is_http() {
        format!(": ping\r\n\r\ndata: {response}\r\n\r\n")
            .as_bytes()
            .chunks(rng.usize(1..64))
            .for_each(|piece| x.write(piece));
    } else {
        x.write(format!("a log line\n{response}\n{response}\n"));
    }
    x.end();
}

fn mask(x: &mut Exchange, rng: &mut Rng) {
    match rng.u8(..6) {
        0 => x.respond(pick(rng, &[408, 500, 502, 504]), "text/html", "<h1>Gateway</h1>"),
        1 => x.error(pick(rng, &[500, 503]), pick(rng, &[-32603, -32020, -32022]), "Internal"),
        2 => x.reply(200, json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32603, "message": "Internal"}})),
        3 => x.respond(pick(rng, &[200, 202]), "application/json", ""),
        4 => x.result(pick(rng, &[r#"{"content":NaN}"#, "null", r#"{"resultType":"novel"}"#])),
        _ => x.end(),
    }
}

fn write_part(x: &mut Exchange, status: u16, response: &str, rng: &mut Rng) {
    let (head, length) = (format!("HTTP/1.1 {status} \r\nContent-Type: "), response.len());
    // A body that only the connection's end delimits cannot be told from a whole one, so it is a success's alone.
    let whole = match rng.u8(..if status == 200 { 4 } else { 2 }) {
        _ if !x.is_http() => format!("{response}\n"),
        0 => format!("{head}application/json\r\nContent-Length: {length}\r\n\r\n{response}"),
        1 => format!(
            "{head}text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\ndata: {response}\n\n\r\n0\r\n\r\n",
            length + 8
        ),
        2 => format!("{head}application/json\r\nConnection: close\r\n\r\n{response}"),
        _ => format!("{head}text/event-stream\r\nConnection: close\r\n\r\ndata: {response}\n\n"),
    };
    x.write_raw(&whole.as_bytes()[..rng.usize(..whole.len())]);
}

fn write_part_in_frames(x: &mut Exchange, status: u16, response: &str, rng: &mut Rng) {
    let (content_type, whole) = match rng.u8(..3) {
        0 => return,
        1 => ("application/json", response.to_owned()),
        _ => ("text/event-stream", format!("data: {response}\n\n")),
    };
    x.open_stream(status, content_type);
    x.write(&whole.as_bytes()[..rng.usize(..whole.len())]);
}

/// A connection that ends once it has carried some number of bytes to the server.
struct CutInput {
    socket: TcpStream,
    left: usize,
}

impl Read for CutInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.socket).take(self.left as u64).read(buffer)?;
        self.left -= count;
        Ok(count)
    }
}

impl Write for CutInput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
