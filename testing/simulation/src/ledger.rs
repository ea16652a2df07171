//! What the servers really did. It is a file, so that it outlives a process that crashes.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

pub struct Ledger(File);

/// How often the tool began for one call, and how often it went on from its state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Runs {
    pub begun: u32,
    pub resumed: u32,
}

impl Ledger {
    pub fn open(path: &Path) -> Self {
        Self(File::options().create(true).append(true).open(path).expect("cannot open the ledger"))
    }

    pub fn note_run(&self, call: usize, is_resumed: bool) {
        self.note(&format!("{} {call}\n", if is_resumed { "resumed" } else { "begun" }));
    }

    /// Returns a number that no earlier process of this ledger got.
    pub fn note_start(&self) -> u64 {
        self.note("started\n");
        self.0.metadata().expect("cannot measure the ledger").len()
    }

    fn note(&self, line: &str) {
        (&self.0).write_all(line.as_bytes()).expect("cannot write the ledger");
    }
}

/// Reads the ledger, and removes it.
pub fn take_runs(path: &Path, calls: usize) -> Vec<Runs> {
    let text = fs::read_to_string(path).expect("cannot read the ledger");
    fs::remove_file(path).expect("cannot remove the ledger");
    let mut all = vec![Runs::default(); calls];
    for (event, call) in text.lines().filter_map(|line| line.split_once(' ')) {
        let runs = &mut all[call.parse::<usize>().expect("the ledger is damaged")];
        *if event == "begun" { &mut runs.begun } else { &mut runs.resumed } += 1;
    }
    all
}
