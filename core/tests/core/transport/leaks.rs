//! After many calls, cancellations and closes, the process holds what it held before. `make soak-rust` runs the full counts.

use std::fs;

use mcpdual_core::CancelToken;

use super::*;

/// What a thread's cache holds would count as in use.
const NO_MALLOC_CACHE: &[(&str, &str)] = &[("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")];
/// Tables that have grown, and the head of each of the allocator's arenas.
const SLACK_BYTES: usize = 48 * 1024;
const OPEN_CLIENT_BYTES: usize = 64 * 1024;

#[derive(Debug)]
struct Held {
    heap_bytes: usize,
    descriptors: usize,
    threads: usize,
    children: usize,
}

impl Held {
    fn now() -> Self {
        let children_of = |task: fs::DirEntry| fs::read_to_string(task.path().join("children")).ok();
        let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
        let children = tasks.filter_map(children_of).map(|pids| pids.split_whitespace().count()).sum();
        // SAFETY: it only reads the allocator's counters.
        let heap = unsafe { libc::mallinfo2() };
        let (descriptors, threads) = (count("/proc/self/fd"), count("/proc/self/task"));
        Self { heap_bytes: heap.uordblks + heap.hblkhd, descriptors, threads, children }
    }

    fn counts(&self) -> [usize; 3] {
        [self.descriptors, self.threads, self.children]
    }
}

/// Returns the client that made the calls, still open. Half of the calls and cancellations block, and half are awaited. Clients end in each way that they can.
fn work(target: &Target, calls: usize, cancellations: usize, connects: usize) -> Client {
    let client = connect(target.clone(), options());
    for _ in 0..calls / 2 {
        assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
    }
    for n in 0..cancellations {
        let token = CancelToken::new();
        let hang = client.call_tool("hang", ()).cancel_on(&token).on_progress(move |_| token.cancel());
        let outcome = if n % 2 == 0 { hang.wait() } else { pollster::block_on(hang.into_future()) };
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
    for n in 0..connects {
        let client = connect(target.clone(), options());
        echo(&client, "hi").unwrap();
        match n % 10 {
            0 => drop(client.call_tool("crash", ()).wait().unwrap_err()),
            1 => drop(client),
            _ => client.close().wait().unwrap(),
        }
    }
    client
}

fn assert_nothing_leaks(calls: usize, cancellations: usize, connects: usize) {
    let outside = Outside::start(&[]);
    // The first server starts the shared thread, which stays.
    connect(on_stdio(&[]), options()).close().wait().unwrap();
    let before = Held::now();
    assert_eq!(before.children, 1);
    let clients = outside.targets().map(|target| work(&target, calls, cancellations, connects));
    // Spare threads retire, and each connect leaves a timer for a second, so it all takes a moment to settle.
    let is_within = |extra_bytes| Held::now().heap_bytes <= before.heap_bytes + SLACK_BYTES + extra_bytes;
    // Closing would hide what a long-lived client piles up.
    eventually(|| is_within(clients.len() * OPEN_CLIENT_BYTES));
    drop(clients);
    eventually(|| is_within(0) && Held::now().counts() == before.counts());
    println!("before: {before:?}\nafter: {:?}", Held::now());
}

#[test]
fn nothing_leaks() {
    in_own_process(NO_MALLOC_CACHE, || assert_nothing_leaks(1000, 100, 20));
}

#[test]
#[ignore = "run by make soak-rust"]
fn soak_nothing_leaks() {
    in_own_process(NO_MALLOC_CACHE, || assert_nothing_leaks(100_000, 10_000, 1000));
}
