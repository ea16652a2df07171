//! What a seed decides: an episode's server and callers, and the fate of each call. Both sides work it out alike.

use fastrand::Rng;
use mcpdual_fixtures::{Admission, Kind};

const CALLS_PER_CALLER: usize = 24;

/// Which faults an episode has, and so what can be demanded of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weather {
    /// The server changes once. Every call must succeed.
    OneChange,
    /// Faults touch one call each. Every other call must succeed.
    Local,
    /// The server refuses and changes often, but answers every call. Only a tool's own 401 may leave an outcome unknown.
    Refusals,
    Storm,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub seed: u64,
    pub weather: Weather,
    pub is_http: bool,
    pub kind: Kind,
    pub sse: bool,
    /// Whether the 404 for a lost session has the request's id.
    pub echoes_id: bool,
    pub clients: usize,
    pub callers: usize,
    /// Whether the first client opens a legacy session, and the others are its guests.
    pub shares_session: bool,
    /// The server's limit on streams, if it speaks HTTP/2.
    pub http2_streams: Option<u32>,
    /// A bound so low that most calls wait their turn.
    pub max_connections: Option<usize>,
    /// Whether the clients can get a new token, and so are tempted to send a call again after a 401.
    pub has_tokens: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    Slow,
    /// The answer comes in pieces, or among stray messages.
    Untidy,
    /// HTTP/2 turns the request away unprocessed, or retires its connection.
    Frame(Admission),

    // Before the tool runs.
    Refused(u16),
    Unavailable,
    Dropped,

    // After it has run.
    OwnError(u16),
    /// A 5xx, or a success that is no answer.
    Masked,
    /// The answer ends at some byte. On stdio the process exits there, and on HTTP/2 the stream or its connection ends.
    Cut,
    /// The tool asks to be called again with its state.
    NotYet,
    /// There is no answer, and the call times out.
    Silence,
    /// There is progress, at which the caller cancels.
    Cancelled,

    // On the caller's side.
    /// The timeout is so short that it may fall anywhere.
    Impatient,
    /// The server loses every connection and session.
    Restart,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Kind(Kind),
    SessionsLost,
}

#[derive(Clone, Copy, Debug)]
pub struct Fate {
    pub fault: Fault,
    /// Comes at the worst moment: between the run and its answer if the fault is there, and otherwise before the run.
    pub change: Option<Change>,
    /// A resource is read, instead of a tool called.
    pub is_read: bool,
    pub is_awaited: bool,
}

impl Fault {
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::None | Self::Slow | Self::Untidy | Self::Frame(_))
    }

    pub fn follows_the_run(self) -> bool {
        matches!(self, Self::OwnError(_) | Self::Masked | Self::Cut | Self::NotYet | Self::Silence | Self::Cancelled)
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Plan {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed).fork();
        let is_http = rng.u8(..4) > 0;
        let weathers = [Weather::Local, Weather::Storm, Weather::Storm, Weather::Refusals, Weather::OneChange];
        let plan = Self {
            seed,
            weather: pick(rng, if is_http { &weathers } else { &weathers[..4] }),
            is_http,
            kind: kind_on(is_http, rng),
            sse: rng.bool(),
            echoes_id: rng.bool(),
            clients: pick(rng, &[1, 1, 3]),
            callers: pick(rng, &[1, 8, 64]),
            shares_session: false,
            http2_streams: (is_http && rng.u8(..5) < 2).then(|| pick(rng, &[2, 16, 100])),
            max_connections: (is_http && rng.u8(..3) == 0).then(|| pick(rng, &[1, 2, 5])),
            has_tokens: is_http && rng.u8(..3) == 0,
        };
        // A guest cannot renew a session, so this needs weather in which the server keeps it.
        if is_http && plan.weather == Weather::Local && rng.bool() {
            return Self {
                kind: Kind::Session,
                clients: 3,
                callers: plan.callers.max(8),
                shares_session: true,
                ..plan
            };
        }
        plan
    }

    pub fn calls(&self) -> usize {
        self.callers * CALLS_PER_CALLER
    }

    /// The random numbers for one purpose, whatever the order in which threads get there.
    pub fn rng(&self, purpose: &str, number: u64) -> Rng {
        let mix = |state: u64, part: u64| Rng::with_seed(state ^ part).u64(..);
        Rng::with_seed(purpose.bytes().map(u64::from).chain([number]).fold(self.seed, mix))
    }

    pub fn fate(&self, call: usize) -> Fate {
        let rng = &mut self.rng("fate", call as u64);
        let fault = if rng.u8(..6) == 0 { self.fault(rng) } else { Fault::None };
        let changes = match self.weather {
            _ if !self.is_http => false,
            Weather::OneChange => call == self.calls() / 2,
            Weather::Local => false,
            Weather::Refusals | Weather::Storm => rng.u8(..if fault.follows_the_run() { 6 } else { 100 }) == 0,
        };
        let change = if rng.u8(..3) == 0 { Change::SessionsLost } else { Change::Kind(kind_on(true, rng)) };
        let is_read = fault != Fault::NotYet && rng.u8(..8) == 0;
        Fate { fault, change: changes.then_some(change), is_read, is_awaited: rng.bool() }
    }

    fn fault(&self, rng: &mut Rng) -> Fault {
        use Fault::*;
        let frame = Frame(pick(rng, &[Admission::Refuse, Admission::GoAway, Admission::ServeAndGoAway]));
        let harmless = [Slow, Untidy, frame, frame];
        let harmless = pick(rng, if self.http2_streams.is_some() { &harmless } else { &harmless[..2] });
        let own = OwnError(pick(rng, &[200, 400, 401, 404, 405]));
        let abandoned = pick(rng, &[Silence, Cancelled, Impatient]);
        // A server can take only so many of these and still be of use.
        let crash = if rng.u8(..12) == 0 { pick(rng, &[Cut, Dropped, Restart]) } else { None };
        match (self.weather, self.is_http) {
            (Weather::OneChange, _) => harmless,
            (Weather::Refusals, false) => pick(rng, &[harmless, own]),
            (Weather::Local, false) => pick(rng, &[harmless, own, abandoned, NotYet]),
            (Weather::Storm, false) => pick(rng, &[harmless, own, abandoned, NotYet, crash]),
            (Weather::Local, true) => {
                pick(rng, &[harmless, own, abandoned, NotYet, Masked, Cut, Dropped, Unavailable, Refused(429)])
            }
            (weather, true) => {
                let refused = Refused(pick(rng, &[400, 403, 404, 405, 429]));
                let all = [harmless, own, refused, abandoned, NotYet, Masked, Cut, Cut, Dropped, Unavailable, crash];
                pick(rng, if weather == Weather::Refusals { &all[..3] } else { &all })
            }
        }
    }
}

pub fn kind_on(is_http: bool, rng: &mut Rng) -> Kind {
    let kinds = [Kind::Modern, Kind::Legacy, Kind::Dual, Kind::Session, Kind::Session];
    pick(rng, if is_http { &kinds } else { &kinds[..3] })
}
