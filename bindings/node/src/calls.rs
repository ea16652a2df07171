//! The calls of one event loop: the main thread's, or a worker's.

use std::rc::Rc;
use std::sync::Arc;

use mcpdual_core::boundary::{Handle, Queue, Request};
use napi::bindgen_prelude::{Function, FunctionCallContext, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, JsExternal, Result, Status, check_status, sys};
use napi_derive::napi;

use crate::delivery::{Callback, Delivery};
#[cfg(unix)]
use crate::libuv::Watcher;

/// Takes no arguments, and starts out unreferenced. Calling it after its environment has ended does nothing.
type Wake = ThreadsafeFunction<(), Unknown<'static>, (), Status, false, true>;

/// How the event loop learns that the queue needs draining.
#[derive(Clone)]
enum Wakeup {
    /// It watches the queue's descriptor, and does the I/O itself.
    #[cfg(unix)]
    Descriptor(Rc<Watcher>),
    /// The core's shared thread does the I/O, and then calls this.
    Function(Arc<Wake>),
}

/// It is dropped with its environment, which cancels whatever is still running.
#[napi]
#[derive(Clone)]
pub struct Calls {
    delivery: Rc<Delivery>,
    wakeup: Wakeup,
}

#[napi]
impl Calls {
    /// `on_event` gets every event. Where libuv cannot watch the queue, `wake` runs whenever it must call `drain`.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: &Env,
        on_event: Function<(), Unknown<'static>>,
        wake: Function<(), Unknown<'static>>,
        has_libuv: bool,
    ) -> Result<Self> {
        if has_libuv && let Some(calls) = Self::on_libuv(env, on_event.create_ref()?) {
            return Ok(calls);
        }
        let wake: Arc<Wake> = Arc::new(wake.build_threadsafe_function().weak().build()?);
        let shared = wake.clone();
        let queue = Queue::new(move || _ = shared.call((), ThreadsafeFunctionCallMode::NonBlocking));
        Ok(Self { delivery: Rc::new(Delivery::new(queue, on_event.create_ref()?)), wakeup: Wakeup::Function(wake) })
    }

    /// The function that starts a call. A method would have `this` and each argument checked and tracked on every call.
    #[napi(catch_unwind)]
    pub fn starter<'env>(&self, env: &'env Env) -> Result<Function<'env, (), Option<String>>> {
        let calls = self.clone();
        env.create_function_from_closure("start", move |arguments| calls.start(&arguments))
    }

    #[napi(catch_unwind)]
    pub fn drain(&self, env: &Env) -> Result<()> {
        self.delivery.drain(env)?;
        self.keep_alive(env, self.delivery.queue.running() > 0)
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self, id: i64) {
        self.delivery.queue.cancel(id.cast_unsigned());
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: i64, answer: String) {
        self.delivery.queue.answer(id.cast_unsigned(), answer);
    }

    /// `on_log` gets the records that there are at each drain and each `flush_log`.
    #[napi(catch_unwind)]
    pub fn send_log_to(&self, on_log: Option<Callback>) {
        self.delivery.send_log_to(on_log);
    }

    #[napi(catch_unwind)]
    pub fn flush_log(&self, env: &Env) -> Result<()> {
        self.delivery.flush_log(env)
    }
}

impl Calls {
    #[cfg(unix)]
    fn on_libuv(env: &Env, on_event: Callback) -> Option<Self> {
        let delivery = Rc::new(Delivery::new(Queue::with_descriptor().ok()?, on_event));
        let watched = delivery.clone();
        let watcher = Watcher::start(env, delivery.queue.descriptor()?, move |env, watcher| {
            let drained = watched.drain(env);
            watcher.keep_alive(watched.queue.running() > 0);
            drained
        })?;
        Some(Self { delivery, wakeup: Wakeup::Descriptor(watcher) })
    }

    /// On Windows libuv watches only sockets.
    #[cfg(not(unix))]
    fn on_libuv(_: &Env, _: Callback) -> Option<Self> {
        None
    }

    /// Returns the error if the request is refused. Otherwise its last event is a result or a failure.
    fn start(&self, arguments: &FunctionCallContext) -> Result<Option<String>> {
        let (id, handle) = (arguments.get::<i64>(0)?, arguments.get::<JsExternal>(1)?);
        let (operation, params) = (arguments.get::<String>(2)?, arguments.get::<String>(3)?);
        let options = if arguments.length() > 4 { arguments.get(4)? } else { String::new() };
        match Request::parse(&operation, params, &options) {
            Ok(request) => self.delivery.queue.start(id.cast_unsigned(), handle.get_value::<Handle>()?, request),
            Err(error) => return Ok(Some(error.to_json().to_string())),
        }
        self.keep_alive(arguments.env, true).map(|()| None)
    }

    /// Whether the event loop waits for us. Both ways only set a flag, and may be repeated.
    fn keep_alive(&self, env: &Env, on: bool) -> Result<()> {
        match &self.wakeup {
            #[cfg(unix)]
            Wakeup::Descriptor(watcher) => watcher.keep_alive(on),
            Wakeup::Function(wake) => {
                let set = if on { sys::napi_ref_threadsafe_function } else { sys::napi_unref_threadsafe_function };
                // SAFETY: this is the thread that made the function, which lasts as long as JavaScript can run there.
                check_status!(unsafe { set(env.raw(), wake.raw()) })?;
            }
        }
        Ok(())
    }
}
