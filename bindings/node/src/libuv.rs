//! Watches a descriptor on Node's own event loop, so that an answer is read on the thread that uses it.

use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_int, c_void};
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::LazyLock;

use libloading::os::unix::Library;
use napi::bindgen_prelude::panic_to_error;
use napi::sys::Status::napi_ok as OK;
use napi::{Env, Error, JsValue, Result, sys};

// From `uv.h`.
const UV_POLL: c_int = 8;
const UV_READABLE: c_int = 1;

/// A `uv_poll_t`. Its layout differs between systems, so only libuv looks inside.
type RawPoll = *mut c_void;

/// The host's own libuv, whose ABI is stable throughout its version 1.
struct Functions {
    handle_size: unsafe extern "C" fn(c_int) -> usize,
    handle_get_data: unsafe extern "C" fn(RawPoll) -> *mut c_void,
    handle_set_data: unsafe extern "C" fn(RawPoll, *mut c_void),
    poll_init: unsafe extern "C" fn(*mut sys::uv_loop_s, RawPoll, c_int) -> c_int,
    poll_start: unsafe extern "C" fn(RawPoll, c_int, unsafe extern "C" fn(RawPoll, c_int, c_int)) -> c_int,
    reference: unsafe extern "C" fn(RawPoll),
    unreference: unsafe extern "C" fn(RawPoll),
    close: unsafe extern "C" fn(RawPoll, unsafe extern "C" fn(RawPoll)),
}

impl Functions {
    fn find() -> Option<Self> {
        let host = Library::this();
        // SAFETY: each field has the signature that `uv.h` declares, and the host's code is never unloaded.
        unsafe {
            Some(Self {
                handle_size: *host.get(c"uv_handle_size").ok()?,
                handle_get_data: *host.get(c"uv_handle_get_data").ok()?,
                handle_set_data: *host.get(c"uv_handle_set_data").ok()?,
                poll_init: *host.get(c"uv_poll_init").ok()?,
                poll_start: *host.get(c"uv_poll_start").ok()?,
                reference: *host.get(c"uv_ref").ok()?,
                unreference: *host.get(c"uv_unref").ok()?,
                close: *host.get(c"uv_close").ok()?,
            })
        }
    }
}

static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(Functions::find);

type OnReadable = dyn Fn(&Env, &Watcher) -> Result<()>;

/// Watches until its environment ends. libuv holds one count of it until the handle has closed.
pub struct Watcher {
    uv: &'static Functions,
    /// The handle's memory, in units that are aligned for anything.
    memory: Box<[UnsafeCell<u128>]>,
    env: Env,
    async_context: Cell<sys::napi_async_context>,
    cleanup_hook: Cell<sys::napi_async_cleanup_hook_handle>,
    on_readable: Box<OnReadable>,
}

impl Watcher {
    /// `None` if the host cannot watch the descriptor. At first it does not keep the event loop alive.
    ///
    /// `on_readable` must own the descriptor. It is dropped only after libuv has let go of that.
    pub fn start(
        env: &Env,
        descriptor: RawFd,
        on_readable: impl Fn(&Env, &Self) -> Result<()> + 'static,
    ) -> Option<Rc<Self>> {
        let uv = FUNCTIONS.as_ref()?;
        let (event_loop, name) = (env.get_uv_event_loop().ok()?, env.create_string("mcpdual").ok()?);
        // SAFETY: it only looks a number up.
        let units = unsafe { (uv.handle_size)(UV_POLL) }.div_ceil(size_of::<u128>());
        let watcher = Rc::new(Self {
            uv,
            memory: (0..units).map(|_| UnsafeCell::new(0)).collect(),
            env: *env,
            async_context: Cell::new(null_mut()),
            cleanup_hook: Cell::new(null_mut()),
            on_readable: Box::new(on_readable),
        });
        // SAFETY: this is the loop's thread. From `poll_init` on libuv points at the handle, so it gets a count of the
        // watcher, which only `closed` gives back.
        let is_watching = unsafe {
            if (uv.poll_init)(event_loop, watcher.handle(), descriptor) != 0 {
                return None;
            }
            let (env, data) = (env.raw(), Rc::into_raw(watcher.clone()).cast_mut().cast());
            (uv.handle_set_data)(watcher.handle(), data);
            sys::napi_add_async_cleanup_hook(env, Some(close), data, watcher.cleanup_hook.as_ptr()) == OK
                && sys::napi_async_init(env, null_mut(), name.raw(), watcher.async_context.as_ptr()) == OK
                && (uv.poll_start)(watcher.handle(), UV_READABLE, readable) == 0
        };
        watcher.keep_alive(false);
        is_watching.then_some(watcher)
    }

    /// Whether the event loop waits for the descriptor. Both ways only set a flag, and may be repeated.
    pub fn keep_alive(&self, on: bool) {
        let set = if on { self.uv.reference } else { self.uv.unreference };
        // SAFETY: a watcher never leaves the loop's thread, and libuv allows both on a handle that has closed.
        unsafe { set(self.handle()) }
    }

    fn handle(&self) -> RawPoll {
        UnsafeCell::raw_get(self.memory.as_ptr()).cast()
    }

    /// The pointer that holds libuv's count of the handle's watcher.
    ///
    /// # Safety
    /// `handle` must be one that libuv has passed to a callback in this file.
    unsafe fn of(handle: RawPoll) -> Option<*const Self> {
        // SAFETY: the caller's promise.
        FUNCTIONS.as_ref().map(|uv| unsafe { (uv.handle_get_data)(handle) }.cast_const().cast())
    }

    /// Runs `on_readable` as Node runs any callback: `process.nextTick` and promises follow when its scope closes.
    fn call_back(&self) {
        let (env, mut values, mut callback) = (self.env.raw(), null_mut(), null_mut());
        // SAFETY: the environment lasts until the cleanup hook is removed, and each scope that opens closes in order.
        unsafe {
            if sys::napi_open_handle_scope(env, &mut values) != OK {
                return;
            }
            if sys::napi_open_callback_scope(env, null_mut(), self.async_context.get(), &mut callback) == OK {
                let outcome = catch_unwind(AssertUnwindSafe(|| (self.on_readable)(&self.env, self)));
                if let Err(error) = outcome.unwrap_or_else(|panic| Err(panic_to_error(panic))) {
                    self.raise(&error);
                }
                sys::napi_close_callback_scope(env, callback);
            }
            sys::napi_close_handle_scope(env, values);
        }
    }

    /// Makes an uncaught exception of what JavaScript threw, or else of `error`. A worker that is ending ignores it.
    fn raise(&self, error: &Error) {
        let _ = self.env.throw_error(&error.reason, None);
        let mut exception = null_mut();
        // SAFETY: the caller has a handle scope open.
        unsafe {
            if sys::napi_get_and_clear_last_exception(self.env.raw(), &mut exception) == OK {
                sys::napi_fatal_exception(self.env.raw(), exception);
            }
        }
    }
}

unsafe extern "C" fn readable(handle: RawPoll, _status: c_int, _events: c_int) {
    // SAFETY: libuv's count keeps the watcher until `closed`, after which it calls nothing.
    if let Some(watcher) = unsafe { Watcher::of(handle).map(|watcher| &*watcher) } {
        watcher.call_back();
    }
}

/// The environment is ending, and waits until `closed` removes this hook.
unsafe extern "C" fn close(_hook: sys::napi_async_cleanup_hook_handle, data: *mut c_void) {
    // SAFETY: `data` is libuv's count of the watcher, and Node runs the hook once, on the loop's thread.
    unsafe {
        let watcher = &*data.cast::<Watcher>();
        (watcher.uv.close)(watcher.handle(), closed);
    }
}

unsafe extern "C" fn closed(handle: RawPoll) {
    // SAFETY: this is libuv's last use of the handle, so it gives its count back.
    unsafe {
        let Some(watcher) = Watcher::of(handle).map(|watcher| Rc::from_raw(watcher)) else { return };
        let cleanup_hook = watcher.cleanup_hook.get();
        sys::napi_async_destroy(watcher.env.raw(), watcher.async_context.get());
        drop(watcher);
        sys::napi_remove_async_cleanup_hook(cleanup_hook);
    }
}
