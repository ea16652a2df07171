//! The methods of `dev.mcpdual.internal.Native`, where each is documented. One that can fail returns the error's JSON, or null.

mod env;
mod events;
mod java_host;
mod table;

use std::sync::Arc;
use std::time::Duration;

use env::{ByteArrays, Bytes, Env, Listener, Longs};
use events::Events;
use java_host::JavaHost;
use jni_sys::{jclass, jint, jlong};
use mcpdual_core::boundary::logs::{self, LevelFilter};
use mcpdual_core::boundary::{self, Event, Handle, Request, guarded};
use mcpdual_core::{Error, ErrorKind, Result};
use table::Table;

static HANDLES: Table<Handle> = Table::new();
static QUEUES: Table<Arc<Events>> = Table::new();

fn handle(id: jlong) -> Result<Handle> {
    HANDLES.get(id).ok_or_else(|| Error::new(ErrorKind::Closed, "the client is closed"))
}

fn queue(id: jlong) -> Result<Arc<Events>> {
    QUEUES.get(id).ok_or_else(|| Error::new(ErrorKind::Closed, "the call has ended"))
}

/// Runs `work`, and returns its error to Java.
fn reporting(env: Env, work: impl FnOnce(&Env) -> Result<()>) -> Bytes {
    guarded(|| work(&env)).err().map_or(Bytes::NULL, |error| env.into_bytes(error.to_json().as_str()))
}

/// Runs `work`, which has nothing to do if its client or call is gone.
fn quietly(work: impl FnOnce() -> Result<()>) {
    let _ = guarded(work);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_newId(_: Env, _: jclass) -> jlong {
    table::new_id()
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_openClient(env: Env, _: jclass, id: jlong, config: Bytes) -> Bytes {
    boundary::set_language(boundary::Language::Java);
    reporting(env, |env| boundary::client(&env.text(&config)).map(|client| HANDLES.insert(id, client)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_openGroup(env: Env, _: jclass, id: jlong, config: Bytes) -> Bytes {
    boundary::set_language(boundary::Language::Java);
    reporting(env, |env| boundary::group(&env.text(&config)).map(|group| HANDLES.insert(id, group)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_openMember(
    env: Env,
    _: jclass,
    id: jlong,
    group: jlong,
    name: Bytes,
) -> Bytes {
    reporting(env, |env| boundary::member(&handle(group)?, &env.text(&name)).map(|client| HANDLES.insert(id, client)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_describe(env: Env, _: jclass, id: jlong) -> Bytes {
    guarded(|| Ok(boundary::describe(&handle(id)?))).map_or(Bytes::NULL, |state| env.into_bytes(state.as_str()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_unlisten(_: Env, _: jclass, id: jlong, subscription: jlong) {
    quietly(|| handle(id).map(|client| boundary::unlisten(&client, subscription as u64)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_release(_: Env, _: jclass, id: jlong) {
    quietly(|| {
        drop((HANDLES.remove(id), QUEUES.remove(id)));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_run(
    env: Env,
    _: jclass,
    client: jlong,
    operation: Bytes,
    params: Bytes,
    options: Bytes,
    listener: Listener,
) {
    quietly(|| {
        let request = Request::parse(&env.text(&operation), env.text(&params), &env.text(&options));
        let host = Arc::new(JavaHost::new(env, listener));
        let outcome = handle(client).and_then(|client| boundary::run(&client, request?, Some(host.clone()), None));
        host.finish(Event::Done(outcome));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_openQueue(_: Env, _: jclass) -> jlong {
    let id = table::new_id();
    QUEUES.insert(id, Arc::new(Events::new()));
    id
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_start(
    env: Env,
    _: jclass,
    queue_id: jlong,
    call: jlong,
    client: jlong,
    operation: Bytes,
    params: Bytes,
    options: Bytes,
) -> Bytes {
    reporting(env, |env| {
        let client = handle(client)?;
        let request = Request::parse(&env.text(&operation), env.text(&params), &env.text(&options))?;
        queue(queue_id).map(|events| events.queue.start(call as u64, &client, request))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_poll(
    env: Env,
    _: jclass,
    queue_id: jlong,
    millis: jint,
    tags: Longs,
    bodies: ByteArrays,
) -> jint {
    let limit = Duration::from_millis(millis.unsigned_abs().into());
    let store = |index, tag, body: &str| env.store(&tags, &bodies, index, tag, body);
    guarded(|| Ok(queue(queue_id)?.poll(limit, env.room(&tags, &bodies), store) as jint)).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_cancel(_: Env, _: jclass, queue_id: jlong, call: jlong) {
    quietly(|| queue(queue_id).map(|events| events.queue.cancel(call as u64)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_pauseProgress(_: Env, _: jclass, queue_id: jlong, call: jlong) {
    quietly(|| queue(queue_id).map(|events| events.queue.pause_progress(call as u64)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_resumeProgress(_: Env, _: jclass, queue_id: jlong, call: jlong) {
    quietly(|| queue(queue_id).map(|events| events.queue.resume_progress(call as u64)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_answer(
    env: Env,
    _: jclass,
    queue_id: jlong,
    call: jlong,
    answer: Bytes,
) {
    quietly(|| queue(queue_id).map(|events| events.queue.answer(call as u64, env.text(&answer))));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_unquote(
    env: Env,
    _: jclass,
    json: Bytes,
    start: jint,
    length: jint,
) -> Bytes {
    let text = guarded(|| Ok(boundary::json::unquoted(&env.text_at(&json, start, length)).map(String::from)));
    text.ok().flatten().map_or(Bytes::NULL, |text| env.into_bytes(&text))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_captureLog(_: Env, _: jclass, level: jint) {
    logs::capture(LevelFilter::iter().nth(level as usize).unwrap_or(LevelFilter::Off));
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_mcpdual_internal_Native_shutdown(_: Env, _: jclass) {
    quietly(|| {
        mcpdual_core::shutdown();
        Ok(())
    });
}
