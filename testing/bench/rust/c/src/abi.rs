//! The part of mcpdual.h that the benchmark calls.

use std::ffi::{c_char, c_int, c_void};

pub type Object = *mut c_void;
pub type Text = *const c_char;
type Error = *mut Object;

pub const EVENT_RESULT: i32 = 1;
pub const EVENT_PROGRESS: i32 = 3;

#[link(name = "mcpdual")]
unsafe extern "C" {
    pub fn mcpdual_client_new(config: Text, error: Error) -> Object;
    pub fn mcpdual_group_from_file(path: Text, options: Text, error: Error) -> Object;
    pub fn mcpdual_close(client: Object, error: Error) -> bool;
    pub fn mcpdual_client_free(client: Object);
    pub fn mcpdual_run(
        client: Object,
        name: Text,
        params: Text,
        options: Text,
        control: Object,
        error: Error,
    ) -> Object;
    pub fn mcpdual_next_event(client: Object, subscription: Object, options: Text, error: Error) -> Object;
    pub fn mcpdual_unlisten(client: Object, subscription: Object);
    pub fn mcpdual_control_new(on_progress: unsafe extern "C" fn(Object, Object) -> bool, data: Object) -> Object;
    pub fn mcpdual_control_free(control: Object);
    pub fn mcpdual_result_json(result: Object) -> Text;
    pub fn mcpdual_result_length(result: Object) -> usize;
    pub fn mcpdual_result_get(result: Object, pointer: Text, length: *mut usize) -> Text;
    pub fn mcpdual_result_free(result: Object);
    pub fn mcpdual_error_message(error: Object) -> Text;
    pub fn mcpdual_queue_new(error: Error) -> Object;
    pub fn mcpdual_queue_start(
        queue: Object,
        client: Object,
        name: Text,
        params: Text,
        options: Text,
        error: Error,
    ) -> u64;
    pub fn mcpdual_queue_next(queue: Object, timeout_ms: c_int) -> Object;
    pub fn mcpdual_event_type(event: Object) -> i32;
    pub fn mcpdual_event_result(event: Object) -> Object;
    pub fn mcpdual_event_error(event: Object) -> Object;
    pub fn mcpdual_event_free(event: Object);
}
