//! What only separate processes can show. Each is this test program again, running `obey`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::{env, fs, io};

use mcpdual_core::boundary::logs;
use mcpdual_fixtures::{CLIENT_ID, CLIENT_SECRET};
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use serde_json::json;

use super::*;
use crate::support::echo;

const NOBODY: u32 = 65534;

/// Takes one order a line, and answers with a line: the outcome, the client, and what was logged.
#[test]
#[ignore = "the other tests here start it"]
fn obey() {
    let (Ok(url), Ok(path)) = (env::var("WORKER_URL"), env::var("WORKER_FILE")) else { return };
    logs::capture(logs::LevelFilter::Debug);
    let registered =
        |auth: Auth| Options::new().auth(auth.file(&path).client_id(CLIENT_ID).client_secret(CLIENT_SECRET));
    let [passive, attended, desktop] = [Auth::oauth(), with_user(), Auth::oauth().browser(true)]
        .map(|auth| Client::new(&*url, registered(auth)).unwrap());
    for order in io::stdin().lines().map(io::Result::unwrap) {
        let outcome = match order.as_str() {
            "call" => echo(&passive, "hi").map(drop),
            "login" => attended.login().wait().map(drop),
            "login for ever" => std::iter::repeat_with(|| attended.login().wait()).try_for_each(|it| it.map(drop)),
            "browse" => desktop.begin_login().wait().map(drop),
            "give up root" => {
                // SAFETY: it takes no pointer.
                assert!(!geteuid().is_root() || unsafe { libc::setuid(NOBODY) } == 0);
                Ok(())
            }
            // As on a full disk, a write past this size fails.
            order if order.starts_with("room for ") => {
                // SAFETY: ignoring a signal installs no handler.
                unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
                let maximum = getrlimit(Resource::Fsize).maximum;
                let current = order["room for ".len()..].parse().ok().or(maximum);
                setrlimit(Resource::Fsize, Rlimit { current, maximum }).unwrap();
                Ok(())
            }
            // The system kills a process at the very byte with which a file would pass this size.
            bytes => {
                let limit = |bytes| Rlimit { current: Some(bytes), maximum: Some(bytes) };
                setrlimit(Resource::Core, limit(0)).unwrap();
                setrlimit(Resource::Fsize, limit(bytes.parse().unwrap())).unwrap();
                // SAFETY: the default action is no handler. A parent such as Python may have left the signal ignored.
                unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_DFL) };
                Ok(())
            }
        };
        let shown = (&attended, registered(Auth::oauth()), logs::take());
        writeln!(io::stderr(), "{}", format!("{outcome:?} {shown:?}").replace('\n', " ")).unwrap();
    }
}

struct Worker {
    process: Child,
    answers: Lines<BufReader<ChildStderr>>,
}

impl Worker {
    fn start(server: &HttpServer, logins: &Logins) -> Self {
        let mut process = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--exact", "auth::processes::obey", "--nocapture"])
            .env("WORKER_URL", server.url())
            .env("WORKER_FILE", &logins.path)
            .env("BROWSER", logins.folder.path().join("browser"))
            .current_dir(&logins.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { answers: BufReader::new(process.stderr.take().unwrap()).lines(), process }
    }

    fn order(&mut self, order: &str) -> &mut Self {
        writeln!(self.process.stdin.as_ref().unwrap(), "{order}").unwrap();
        self
    }

    fn answer(&mut self) -> String {
        self.answers.next().expect("the worker has ended").unwrap()
    }

    #[track_caller]
    fn succeeds(&mut self) -> String {
        let answer = self.answer();
        assert!(answer.starts_with("Ok"), "{answer}");
        answer
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn processes_that_share_a_file_never_spend_the_same_refresh_token() {
    const WORKERS: usize = 3;
    let calls_due = Arc::new(Mutex::new(0));
    let awaited = calls_due.clone();
    let server = scripted(move |x| {
        if is_refresh(x) {
            // All have been refused, and one that took no lock has time to send the same token.
            let due = *awaited.lock().unwrap();
            x.wire().wait_for(|wire| wire.count("tools/call") >= due);
            x.pause(Duration::from_millis(50));
        }
        x.standard();
    });
    let logins = Logins::new();
    let mut workers = [(); WORKERS].map(|()| Worker::start(&server, &logins));
    workers[0].order("login").succeeds();
    for refreshes in 0..6 {
        workers.iter_mut().for_each(|worker| _ = worker.order("call"));
        workers.iter_mut().for_each(|worker| _ = worker.succeeds());
        let counts = server.auth().counts();
        assert_eq!((counts.refreshes, counts.refused), (refreshes, 0));
        *calls_due.lock().unwrap() = server.wire().count("tools/call") + WORKERS;
        server.auth().expire_tokens();
    }
}

#[test]
fn a_process_that_dies_at_any_byte_of_a_save_leaves_the_old_file() {
    let (server, logins) = (protected(), Logins::new());
    Worker::start(&server, &logins).order("login").succeeds();
    let old = fs::read(&logins.path).unwrap();
    for bytes in (0..old.len()).step_by(37).chain([1, old.len() - 1]) {
        let mut worker = Worker::start(&server, &logins);
        worker.order(&bytes.to_string()).succeeds();
        drop(worker.order("login").process.stdin.take());
        assert_eq!(worker.process.wait().unwrap().signal(), Some(libc::SIGXFSZ));
        assert_eq!(fs::read(&logins.path).unwrap(), old, "killed at byte {bytes}");
    }
    Worker::start(&server, &logins).order("login").succeeds();
    assert_ne!(fs::read(&logins.path).unwrap(), old);
}

#[test]
fn a_process_that_is_killed_while_it_saves_leaves_a_working_login_and_no_lock() {
    let (server, logins) = (protected(), Logins::new());
    Worker::start(&server, &logins).order("login").succeeds();
    for round in 0..20 {
        let (mut worker, old) = (Worker::start(&server, &logins), logins.read());
        worker.order("login for ever");
        // Each read sees what a kill at that instant would leave.
        wait_until(|| logins.read() != old);
        std::thread::sleep(Duration::from_micros(round * 700));
        drop(worker);
        server.auth().expire_tokens();
        assert_works(&client(&server, logins.auth()));
    }
}

/// With a login that is due for renewal, and a worker that cannot save until `repair` has run.
fn assert_refresh_waits(server: &HttpServer, logins: &Logins, worker: &mut Worker, repair: impl FnOnce(&mut Worker)) {
    let before = logins.read();
    worker.order("call").succeeds();
    server.auth().expire_tokens();
    let answer = worker.order("call").answer();
    assert!(answer.starts_with("Err") && answer.contains("logins.json cannot be"), "{answer}");
    assert_eq!((server.auth().counts().refreshes, logins.read()), (0, before));

    repair(worker);
    worker.order("call").succeeds();
    server.auth().expire_tokens();
    Worker::start(server, logins).order("call").succeeds();
    let counts = server.auth().counts();
    assert_eq!((counts.refreshes, counts.refused), (2, 0));
}

fn due_login(server: &HttpServer) -> Logins {
    let logins = Logins::new();
    Worker::start(server, &logins).order("login").succeeds();
    logins.edit(server, |login| login["renewAt"] = json!(1));
    logins
}

#[test]
fn a_full_disk_spends_no_refresh_token() {
    // The last has room for the file as it is, but not for longer tokens.
    for room in [|_| 0, |size| size / 2, |size| size + 1] {
        let server = protected();
        let logins = due_login(&server);
        let mut worker = Worker::start(&server, &logins);
        worker.order(&format!("room for {}", room(fs::metadata(&logins.path).unwrap().len()))).succeeds();
        assert_refresh_waits(&server, &logins, &mut worker, |worker| _ = worker.order("room for all").succeeds());
    }
}

#[test]
fn a_read_only_folder_spends_no_refresh_token() {
    for read_only in ["", "logins.json.locks"] {
        let server = protected();
        let logins = due_login(&server);
        let (folder, locks) = (logins.folder.path(), logins.path.with_extension("json.locks"));
        if geteuid().is_root() {
            let inside = fs::read_dir(&locks).unwrap().map(|entry| entry.unwrap().path());
            for path in inside.chain([folder.into(), locks, logins.path.clone()]) {
                chown(path, Some(NOBODY), None).unwrap();
            }
        }
        let set_mode = |mode| fs::set_permissions(folder.join(read_only), fs::Permissions::from_mode(mode)).unwrap();
        let mut worker = Worker::start(&server, &logins);
        worker.order("give up root").succeeds();
        set_mode(0o500);
        assert_refresh_waits(&server, &logins, &mut worker, |_| set_mode(0o700));
    }
}

#[test]
fn a_refresh_is_saved_in_space_that_was_taken_before_the_request() {
    let (logins, taken) = (Logins::new(), Arc::new(Mutex::new(Vec::new())));
    let (locks, noted) = (logins.path.with_extension("json.locks"), taken.clone());
    let server = scripted(move |x| {
        if is_refresh(x) {
            // They stay open, so that no later file gets the same inode.
            let files = fs::read_dir(&locks).unwrap().map(|entry| fs::File::open(entry.unwrap().path()).unwrap());
            noted.lock().unwrap().extend(files.map(|file| (file.metadata().unwrap(), file)));
        }
        x.standard();
    });
    let client = logged_in(&server, logins.auth());
    server.auth().expire_tokens();
    assert_works(&client);
    let (saved, taken) = (fs::metadata(&logins.path).unwrap(), taken.lock().unwrap());
    assert!(taken.iter().any(|(room, _)| room.ino() == saved.ino() && room.blocks() * 512 > saved.len()));
    assert_eq!(saved.mode() & 0o777, 0o600);
}

#[test]
fn no_secret_reaches_a_log_an_error_or_a_repr() {
    let quoted_at = Arc::new(Mutex::new("nowhere"));
    let wanted = quoted_at.clone();
    let server = scripted(move |x| {
        if !x.body.contains(*wanted.lock().unwrap()) {
            return x.standard();
        }
        let said = format!("you sent {} {:?} {CLIENT_SECRET}", x.body, x.header("authorization"));
        match x.path == TOKEN {
            true => answer(x, 400, json!({"error": "invalid_request", "error_description": said})),
            false => x.error_with_data(200, -32000, &said, json!({"said": said})),
        }
    });
    let logins = Logins::new();
    let mut worker = Worker::start(&server, &logins);
    let mut seen = worker.order("login").succeeds() + &worker.order("call").succeeds();
    for (place, order) in [("code_verifier", "login"), ("tools/call", "call"), ("refresh_token=", "call")] {
        *quoted_at.lock().unwrap() = place;
        server.auth().expire_tokens();
        let answer = worker.order(order).answer();
        assert!(answer.starts_with("Err") && answer.contains("you sent"), "{answer}");
        seen += &answer;
    }
    assert!(seen.contains("refreshing the login"), "the log is missing: {seen}");
    let exchange = requests_to(&server, TOKEN).into_iter().rfind(|it| it.body.contains("code_verifier")).unwrap();
    let verifier = parameter(&format!("form:?{}", exchange.body), "code_verifier");
    let basic = exchange.header("authorization").unwrap().trim_start_matches("Basic ");
    for secret in ["fixture-access-", "fixture-refresh-", "fixture-code-", CLIENT_SECRET, &verifier, basic] {
        assert!(!seen.contains(secret), "{secret} is in {seen}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_browser_opens_only_when_asked_and_gets_one_argument_with_no_secret() {
    let server = editing(ISSUER_METADATA, |it| {
        it["authorization_endpoint"] = json!(format!("{}/it's;$(x)", it["issuer"].as_str().unwrap()));
    });
    let logins = Logins::new();
    let (browser, opened) = (logins.folder.path().join("browser"), logins.folder.path().join("opened"));
    fs::write(&browser, "#!/bin/sh\nprintf '%s\\n' \"$@\" >> opened\n").unwrap();
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o700)).unwrap();
    let mut worker = Worker::start(&server, &logins);
    assert!(worker.order("call").answer().contains("wants a login"));
    worker.order("browse").succeeds();

    wait_until(|| fs::read_to_string(&opened).is_ok_and(|text| text.ends_with('\n')));
    let arguments = fs::read_to_string(&opened).unwrap();
    assert_eq!(arguments.lines().count(), 1);
    assert!(arguments.starts_with(&format!("{}/it's;$(x)?", server.origin())), "{arguments}");
    let pending = &logins.read()["logins"][format!("{} pending", server.url())]["pending"];
    assert!(!arguments.contains(CLIENT_SECRET) && !arguments.contains(pending["verifier"].as_str().unwrap()));
}
