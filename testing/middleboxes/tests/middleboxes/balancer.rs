//! nginx as a balancer over two replicas, which are upgraded one after the other.

use std::thread;

use crate::programs::Middlebox;
use crate::*;

const CALLERS: usize = 4;
const CALLS: usize = 10;

struct Fleet {
    replicas: [HttpServer; 2],
    balancer: Middlebox,
}

impl Fleet {
    /// With `sticky`, a cookie names the replica that gave the first answer. Otherwise they take turns.
    fn start(kind: Kind, sticky: bool) -> Self {
        let replicas = [(); 2].map(|()| HttpServer::start(kind));
        let [a, b] = replicas.each_ref().map(|replica| format!("127.0.0.1:{}", replica.port()));
        let cookie = if sticky { "add_header Set-Cookie replica=$upstream_addr always;" } else { "" };
        let balancer = Middlebox::nginx(&format!(
            "upstream any {{ server {a}; server {b}; }}
             map $cookie_replica $chosen {{ default any; {a} {a}; {b} {b}; }}
             server {{ listen 127.0.0.1:$PORT; location / {{ proxy_pass http://$chosen; {cookie} }} }}"
        ));
        Self { replicas, balancer }
    }

    fn client(&self) -> Client {
        Client::new(self.balancer.url("http"), options()).unwrap()
    }

    fn runs(&self) -> usize {
        self.replicas.iter().map(|replica| replica.wire().runs("echo")).sum()
    }

    /// Makes calls from several threads, and returns how many were refused. The tool ran once for each of the others.
    fn failures(&self, client: &Client) -> usize {
        let earlier_runs = self.runs();
        let has_failed = |text: &String| {
            let outcome = echo(client, text);
            match &outcome {
                Ok(answer) => assert_eq!(answer, text),
                Err(error) => assert!(!error.outcome_unknown(), "{error}"),
            }
            outcome.is_err()
        };
        let failures = thread::scope(|scope| {
            let calls = |caller| (0..CALLS).map(|n| format!("{caller}-{n}")).filter(has_failed).count();
            let callers: Vec<_> = (0..CALLERS).map(|caller| scope.spawn(move || calls(caller))).collect();
            callers.into_iter().map(|caller| caller.join().unwrap()).sum()
        });
        assert_eq!(self.runs() - earlier_runs, CALLERS * CALLS - failures);
        failures
    }
}

#[test]
fn clients_that_a_cookie_pins_lose_no_call_in_an_upgrade() {
    for kind in [Kind::Legacy, Kind::Session] {
        let fleet = Fleet::start(kind, true);
        let mut clients = Vec::new();
        for upgraded in 0..=2 {
            fleet.replicas[..upgraded].iter().for_each(|replica| replica.set_kind(Kind::Modern));
            clients.extend([fleet.client(), fleet.client()]);
            clients.iter().for_each(|client| assert_eq!(fleet.failures(client), 0));
            let modern = clients.iter().filter(|client| client.era() == Some(Era::Modern)).count();
            assert_eq!(modern, clients.len() * upgraded / 2);
        }
    }
}

#[test]
fn replicas_of_two_eras_in_turn_run_no_call_twice_and_the_client_settles() {
    let fleet = Fleet::start(Kind::Legacy, false);
    let client = fleet.client();
    assert_eq!((fleet.failures(&client), client.era()), (0, Some(Era::Legacy)));

    fleet.replicas[0].set_kind(Kind::Modern);
    for client in [&client, &fleet.client()] {
        println!("{} of {} calls were refused", fleet.failures(client), CALLERS * CALLS);
    }

    fleet.replicas[1].set_kind(Kind::Modern);
    assert_eq!((fleet.failures(&client), client.era()), (0, Some(Era::Modern)));
}

#[test]
fn an_upgrade_to_both_eras_loses_no_call_of_a_connected_client() {
    let fleet = Fleet::start(Kind::Legacy, false);
    let client = fleet.client();
    for upgraded in 0..=2 {
        fleet.replicas[..upgraded].iter().for_each(|replica| replica.set_kind(Kind::Dual));
        assert_eq!(fleet.failures(&client), 0);
    }
}
