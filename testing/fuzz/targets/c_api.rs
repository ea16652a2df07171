//! Gives the C entry points four strings, one a line. A missing one is NULL.
//!
//! Making a client sends nothing, and each is closed before it is used. Should that ever fail, the kernel refuses this
//! process every socket and program, and the call's error is then of a kind that counts as a finding.
#![no_main]

extern crate mcpdual;

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

type Text = *const c_char;
type Object = *mut c_void;

unsafe extern "C" {
    fn mcpdual_client_new(config: Text, error: *mut Object) -> Object;
    fn mcpdual_client_from_url(url: Text, options: Text, error: *mut Object) -> Object;
    fn mcpdual_client_from_command(argv: *const Text, options: Text, error: *mut Object) -> Object;
    fn mcpdual_close(client: Object, error: *mut Object) -> bool;
    fn mcpdual_client_free(client: Object);
    fn mcpdual_run(
        client: Object,
        op: Text,
        params: Text,
        options: Text,
        control: Object,
        error: *mut Object,
    ) -> Object;
    fn mcpdual_call_tool(client: Object, name: Text, arguments: Text, options: Text, error: *mut Object) -> Object;
    fn mcpdual_request(client: Object, method: Text, params: Text, options: Text, error: *mut Object) -> Object;
    fn mcpdual_read_resource(client: Object, uri: Text, options: Text, error: *mut Object) -> Object;
    fn mcpdual_resume_params(params: Text, round: Text, responses: Text, error: *mut Object) -> Object;
    fn mcpdual_result_json(result: Object) -> Text;
    fn mcpdual_result_length(result: Object) -> usize;
    fn mcpdual_result_text(result: Object) -> Text;
    fn mcpdual_result_get(result: Object, pointer: Text, length: *mut usize) -> Text;
    fn mcpdual_result_free(result: Object);
    fn mcpdual_error_kind(error: Object) -> Text;
    fn mcpdual_error_json(error: Object) -> Text;
    fn mcpdual_error_free(error: Object);
}

/// The options that name a file have one of these in their names, unless it is escaped.
const FILE_WORDS: [&str; 6] = ["file", "File", "config", "clientCertificate", "clientKey", "\\u"];

libfuzzer_sys::fuzz_target!(init: forbid_sockets_and_programs(), |input: &[u8]| {
    let lines: Vec<_> = input.split(|byte| *byte == b'\n').map(|line| CString::new(line).ok()).collect();
    let texts = [0, 1, 2, 3].map(|n| lines.get(n).and_then(Option::as_deref).map_or(null(), CStr::as_ptr));
    let options = lines[0].as_deref().unwrap_or_default().to_string_lossy();
    // SAFETY: each text is NULL or ends in NUL, and outlives the call.
    unsafe { exercise(texts, FILE_WORDS.iter().any(|word| options.contains(word))) }
});

fn forbid_sockets_and_programs() {
    let calls = [libc::SYS_socket, libc::SYS_connect, libc::SYS_execve, libc::SYS_execveat].map(|call| (call, vec![]));
    let (refuse, machine) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new(calls.into(), SeccompAction::Allow, refuse, machine).unwrap();
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter).unwrap()).unwrap();
    assert_eq!(std::net::TcpListener::bind("127.0.0.1:0").unwrap_err().raw_os_error(), Some(libc::EPERM));
}

unsafe fn exercise([first, name, json, last]: [Text; 4], may_name_a_file: bool) {
    // SAFETY: the header's rules are kept, and each object is freed once.
    unsafe {
        read(checked(|error| mcpdual_resume_params(first, name, json, error)), last);
        let options = if may_name_a_file { null() } else { first };
        let clients = [
            checked(|error| mcpdual_client_new(options, error)),
            checked(|error| mcpdual_client_from_url(name, options, error)),
            checked(|error| mcpdual_client_from_command([name, json, null()].as_ptr(), options, error)),
        ];
        for client in clients {
            assert_eq!(mcpdual_close(client, null_mut()), !client.is_null());
            read(checked(|error| mcpdual_run(client, name, json, last, null_mut(), error)), last);
            read(checked(|error| mcpdual_call_tool(client, name, json, last, error)), last);
            read(checked(|error| mcpdual_request(client, name, json, last, error)), last);
            read(checked(|error| mcpdual_read_resource(client, name, last, error)), last);
            mcpdual_client_free(client);
        }
    }
}

/// A call gives an object or an error, and never both.
unsafe fn checked(call: impl FnOnce(*mut Object) -> Object) -> Object {
    let mut error = null_mut();
    let object = call(&mut error);
    assert_ne!(object.is_null(), error.is_null());
    if !error.is_null() {
        // SAFETY: the error is ours, and its texts are read before it is freed.
        unsafe {
            let (kind, json) = (CStr::from_ptr(mcpdual_error_kind(error)), valid_json(mcpdual_error_json(error)));
            assert!([c"config", c"closed", c"unsupported", c"version"].contains(&kind), "{json}");
            mcpdual_error_free(error);
        }
    }
    object
}

unsafe fn read(result: Object, pointer: Text) {
    if result.is_null() {
        return;
    }
    // SAFETY: the result is ours, and its texts are read before it is freed.
    unsafe {
        assert_eq!(valid_json(mcpdual_result_json(result)).len(), mcpdual_result_length(result));
        CStr::from_ptr(mcpdual_result_text(result)).to_str().unwrap();
        let mut length = 0;
        let found = mcpdual_result_get(result, pointer, &mut length);
        assert!(found.is_null() || *found.add(length) == 0);
        mcpdual_result_free(result);
    }
}

unsafe fn valid_json(text: Text) -> String {
    // SAFETY: the library's texts end in NUL.
    let text = unsafe { CStr::from_ptr(text) }.to_str().unwrap();
    serde_json::from_str::<&serde_json::value::RawValue>(text).unwrap();
    text.into()
}
