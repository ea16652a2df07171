//! Makes calls through seeded faults, and checks that no tool runs twice. See `README.md`.

mod episode;
mod judge;
mod leaks;
mod ledger;
mod plan;
mod routes;
mod server;

use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;
use std::{env, thread};

use mcpdual_core::{Client, Options};
use mcpdual_fixtures::{HttpServer, Kind};

use episode::PATIENCE;
use judge::{Finding, Record};
use leaks::Holdings;
use plan::Plan;

const MOST_SHOWN_OF_A_KIND: usize = 5;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let number = |at: usize| arguments.get(at).and_then(|text| text.parse::<u64>().ok());
    match (number(0), number(1), &arguments[..]) {
        (Some(calls), Some(seed), [_, _]) => simulate(calls as usize, seed),
        (None, Some(seed), [mode, _, ledger]) if mode == "serve" => {
            server::Script::new(Plan::new(seed), Path::new(ledger)).serve_stdio();
            ExitCode::SUCCESS
        }
        _ => {
            eprintln!("usage: mcpdual-simulation CALLS SEED");
            ExitCode::from(2)
        }
    }
}

fn simulate(calls: usize, first_seed: u64) -> ExitCode {
    start_shared_threads();
    let (before, began, mut report) = (Holdings::now(), Instant::now(), Report::default());
    while report.calls < calls {
        let plan = Plan::new(first_seed.wrapping_add(report.episodes as u64));
        let Some(records) = run_watched(plan) else {
            report.note(Finding::Hang, format!("{plan:?} did not end"));
            return report.print(began);
        };
        report.add(plan, &records);
    }
    before.leaks(report.episodes).into_iter().for_each(|leak| report.note(Finding::Leak, leak));
    report.print(began)
}

/// These stay for the life of the process, and so are no leak.
fn start_shared_threads() {
    let program = env::current_exe().expect("cannot find this program").display().to_string();
    let server = HttpServer::start(Kind::Modern);
    for client in [Client::new(server.url(), Options::new()), Client::new(vec![program], Options::new())] {
        let client = client.unwrap();
        let _ = client.connect().wait();
        client.close().wait().unwrap();
    }
}

/// `None` if the episode outlasts even the timeouts of its calls.
fn run_watched(plan: Plan) -> Option<Vec<Record>> {
    let (done, records) = mpsc::channel();
    thread::spawn(move || done.send(episode::run(plan)));
    match records.recv_timeout(PATIENCE * 3) {
        Err(RecvTimeoutError::Disconnected) => panic!("{plan:?} panicked"),
        records => records.ok(),
    }
}

#[derive(Default)]
struct Report {
    episodes: usize,
    calls: usize,
    failed: usize,
    unknown: usize,
    findings: [usize; Finding::ALL.len()],
}

impl Report {
    fn add(&mut self, plan: Plan, records: &[Record]) {
        self.episodes += 1;
        for record in records {
            self.calls += 1;
            self.failed += usize::from(record.outcome.is_err());
            self.unknown += usize::from(record.outcome.as_ref().is_err_and(|error| error.outcome_unknown()));
            if let Some(finding) = judge::judge(plan.weather, record) {
                self.note(finding, format!("{plan:?}\n    {record:?}"));
            }
        }
    }

    fn note(&mut self, finding: Finding, detail: String) {
        self.findings[finding as usize] += 1;
        if self.findings[finding as usize] <= MOST_SHOWN_OF_A_KIND {
            println!("{finding:?}: {detail}");
        }
    }

    fn print(&self, began: Instant) -> ExitCode {
        let Self { episodes, calls, failed, unknown, findings } = self;
        let seconds = began.elapsed().as_secs();
        println!(
            "{calls} calls to {episodes} servers in {seconds} s: {failed} failed, {unknown} with an unknown outcome"
        );
        Finding::ALL.iter().for_each(|(finding, name)| println!("{:>8} {name}", findings[*finding as usize]));
        if findings.iter().all(|count| *count == 0) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
