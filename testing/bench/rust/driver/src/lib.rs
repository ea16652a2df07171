//! The contender's side of the protocol in ../../README.md. An adapter implements one of three traits.

mod job;

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub use job::{Checked, Job, Operation, Server, TOOL};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A client whose calls block. Each call in flight gets a thread.
pub trait Blocking: Sized + Sync {
    fn connect(job: &Job) -> Result<Self>;
    fn perform(&self, job: &Job) -> Result<Checked>;
    fn close(self) -> Result<()>;
}

/// A client for tokio. Each call in flight gets a task.
pub trait Async: Sized + Send + Sync + 'static {
    fn connect(job: &Job) -> impl Future<Output = Result<Self>> + Send;
    fn perform(&self, job: &Job) -> impl Future<Output = Result<Checked>> + Send;
    fn close(self) -> impl Future<Output = Result<()>> + Send;
}

/// A client that one thread drives, with many calls in flight.
pub trait Polled: Sized {
    fn connect(job: &Job) -> Result<Self>;
    fn start(&mut self, job: &Job) -> Result<()>;
    /// Waits for any one of the started operations.
    fn finish(&mut self, job: &Job) -> Result<Checked>;
    fn close(self) -> Result<()>;
}

/// Keeps `in_flight` operations going until `deadline`, and at least one each.
#[derive(Clone, Copy)]
struct Plan {
    in_flight: u64,
    deadline: Instant,
}

impl Plan {
    fn once() -> Self {
        Self { in_flight: 1, deadline: Instant::now() }
    }

    fn is_over(self) -> bool {
        Instant::now() >= self.deadline
    }

    fn repeat(self, mut operation: impl FnMut() -> Result<()>) -> Result<u64> {
        let mut done = 0;
        while done == 0 || !self.is_over() {
            operation()?;
            done += 1;
        }
        Ok(done)
    }
}

fn serve<C>(
    read_line: impl Fn() -> Option<io::Result<String>>,
    connect: impl Fn(&Job) -> Result<C>,
    run: impl Fn(&mut C, &Arc<Job>, Plan) -> Result<u64>,
    close: impl Fn(C) -> Result<()>,
) -> Result<()> {
    let open = |job: &Arc<Job>| -> Result<C> {
        let mut client = connect(job)?;
        run(&mut client, job, Plan::once())?;
        Ok(client)
    };
    let mut clients = Vec::new();
    while let Some(line) = read_line().transpose()? {
        let (verb, rest) = line.split_once('\t').unwrap_or((&line, ""));
        match verb {
            "open" => {
                let job = Arc::new(Job::parse(rest)?);
                clients.push((open(&job)?, job));
                println!("ok");
            }
            "run" => {
                let (seconds, in_flight) = rest.split_once('\t').ok_or("run takes seconds and a number in flight")?;
                let (client, job) = clients.last_mut().ok_or("run before open")?;
                let start = Instant::now();
                let deadline = start + Duration::from_secs_f64(seconds.parse()?);
                let plan = Plan { in_flight: in_flight.parse()?, deadline };
                let done = if job.reconnect { plan.repeat(|| close(open(job)?)) } else { run(client, job, plan) }?;
                println!("ok {done} {}", start.elapsed().as_secs_f64());
            }
            "close" => {
                clients.drain(..).try_for_each(|(client, _)| close(client))?;
                println!("ok");
            }
            _ => return Err(format!("unknown command {verb}").into()),
        }
    }
    Ok(())
}

fn read_line() -> Option<io::Result<String>> {
    io::stdin().lines().next()
}

pub fn serve_blocking<C: Blocking>() -> Result<()> {
    let run = |client: &mut C, job: &Arc<Job>, plan: Plan| {
        let work = || plan.repeat(|| client.perform(job).map(drop));
        thread::scope(|scope| {
            let others: Vec<_> = (1..plan.in_flight).map(|_| scope.spawn(work)).collect();
            let own = work();
            others.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?).chain([own]).sum()
        })
    };
    serve(read_line, C::connect, run, C::close)
}

pub fn serve_polled<C: Polled>() -> Result<()> {
    let run = |client: &mut C, job: &Arc<Job>, plan: Plan| {
        (0..plan.in_flight).try_for_each(|_| client.start(job))?;
        let (mut started, mut done) = (plan.in_flight, 0);
        while done < started {
            client.finish(job)?;
            done += 1;
            if !plan.is_over() {
                client.start(job)?;
                started += 1;
            }
        }
        Ok(done)
    };
    serve(read_line, C::connect, run, C::close)
}

pub fn serve_async<C: Async>(runtime: &Runtime) -> Result<()> {
    let run = |client: &mut Arc<C>, job: &Arc<Job>, plan: Plan| {
        runtime.block_on(async {
            let tasks = (0..plan.in_flight).map(|_| work(client.clone(), job.clone(), plan));
            tasks.collect::<JoinSet<_>>().join_all().await.into_iter().sum()
        })
    };
    serve(
        // The runtime goes on between commands, so that the work of an idle client is seen.
        || runtime.block_on(runtime.spawn_blocking(read_line)).ok()?,
        |job| runtime.block_on(C::connect(job)).map(Arc::new),
        run,
        |client| runtime.block_on(Arc::into_inner(client).ok_or("the client is still in use")?.close()),
    )
}

async fn work<C: Async>(client: Arc<C>, job: Arc<Job>, plan: Plan) -> Result<u64> {
    let mut done = 0;
    while done == 0 || !plan.is_over() {
        client.perform(&job).await?;
        done += 1;
    }
    Ok(done)
}
