//! The servers of a config file, as one client.

use mcpdual_core::boundary;

use crate::calls::call;
use crate::client::Client;
use crate::error::{ErrorOut, misuse, required};
use crate::json::{Object, find};
use crate::result::Output;
use crate::text::Input;

const OPTIONS: &str = "the group's options";

/// Makes a group: a client whose tools, prompts and resources are those of all the servers in a config file. Connect,
/// call, queue, close and free it as any other. Nothing is started until `mcpdual_connect` or the first call.
///
/// The options are "wait", "workspaceFolder", "inputs", "onInput", and any of a client's as defaults for its servers.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_group_from_file(path: Input, options: Input, error: ErrorOut) -> Option<Box<Client>> {
    error.boxed(|| boundary::group(&from_options(options)?.string("config", path, "the path")?.finish()))
}

/// The same, from a config file's text.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_group_from_text(text: Input, options: Input, error: ErrorOut) -> Option<Box<Client>> {
    error.boxed(|| boundary::group(&from_options(options)?.string("configText", text, "the text")?.finish()))
}

fn from_options(options: Input) -> mcpdual_core::Result<Object> {
    boundary::set_language(boundary::Language::C);
    Object::default().members_of(options, OPTIONS, &[])
}

/// How each server is doing: {"servers", "connecting", "revision"}. With NULL for `seen` it does not wait. With an
/// earlier status, it waits for a change while any server is still connecting.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_group_status(
    group: Option<&Client>,
    seen: Option<&Output>,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(group, "status", options, error, |params| {
        let Some(seen) = seen else { return Ok(params) };
        let revision = find(&seen.object, "/revision").ok_or_else(|| misuse("seen must be a group's status"))?;
        Ok(params.raw("after", revision))
    })
}

/// One server's own client, as for logging in or listening. It starts with the group's handlers, and closes when the
/// group is closed. It must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_group_client(group: Option<&Client>, name: Input, error: ErrorOut) -> Option<Box<Client>> {
    error.boxed(|| {
        let group = required(group, "the group")?;
        Ok(group.with_same_handlers(boundary::member(&group.handle, name.required("the server's name")?)?))
    })
}
