//! `tools` and `call`.

use std::time::Duration;

use mcpdual_core::{CallToolResult, ErrorKind, JsonObject, ListToolsResult, Tool};

use super::{Entry, end_list, is_refusal, not_listed, unknown};
use crate::args::{Fetch, Listing};
use crate::failure::{Failure, Outcome, TOOL_FAILED};
use crate::input::arguments::Arguments;
use crate::input::schema::Schema;
use crate::layout;
use crate::output::{Output, content, json};
use crate::server::Server;
use crate::terminal::{self, status};

/// How many levels of an argument's own members are shown.
const DEEPEST_SHOWN: usize = 2;
/// Beyond this many rows, members are left out: a schema that refers to itself has no end of them.
const MOST_NESTED_ROWS: usize = 100;

pub fn list(args: Listing, out: &mut Output) -> Outcome {
    let page = args.single_page();
    let (server, mut operands) = Server::open_one_or_all(args.request)?;
    let wanted = operands.optional();
    operands.end()?;
    let mut call = server.list_tools();
    if let Some(cursor) = &page {
        call = call.page(cursor.as_deref());
    }
    let listed = call.wait()?;
    server.report_left_out(&[listed.json()])?;

    if let Some(name) = wanted {
        let tool = find(&listed, &name).ok_or_else(|| unknown("tool", &name, names(&listed)))?;
        return if out.is_json { out.json(super::entry_json(listed.json(), "tools", &name)) } else { show(tool, out) };
    }
    if out.is_json {
        return out.json(listed.json().as_str());
    }
    for (index, tool) in listed.tools.iter().enumerate() {
        if index > 0 {
            out.text("")?;
        }
        entry(tool, 0).show(out, false)?;
    }
    end_list(out, listed.tools.is_empty(), "tools", listed.next_cursor.as_deref())
}

pub fn call(mut args: Fetch, out: &mut Output) -> Outcome {
    // Only the tool's own server is waited for, so the group itself is told not to wait for any.
    let wait = std::mem::take(&mut args.request.group.wait);
    let (server, mut operands) = Server::open_one_or_all(args.request)?;
    let name = operands.name("the tool's name")?;
    let arguments = Arguments::parse(&operands.rest())?;
    let mut listed = if arguments.need_a_schema() { list_for_schemas(&server, &name, wait)? } else { None };
    let tool = listed.as_ref().and_then(|listed| find(listed, &name));
    // The tool may be missing because its server is late. Calling it then would send values not typed by its schema.
    if let Some(listed) = listed.as_ref().filter(|_| tool.is_none() && server.is_group()) {
        return Err(unknown("tool", &name, names(listed)));
    }
    let arguments = arguments.typed_by(&tool.map(schema_of).unwrap_or_default())?;

    // A tool that is not listed is called anyway: some servers hide tools.
    let result = server.call_tool(&name, &arguments).on_progress(status::progress).wait();
    status::clear();
    let is_json = out.is_json;
    let mut hint = || {
        let listed = listed.take().or_else(|| server.list_tools().wait().ok())?;
        diagnose(&listed, &name, &arguments)
    };
    let result = match result {
        Err(error) if is_refusal(&server, &error) && !is_json => return Err(Failure::hinting(error, hint())),
        result => result?,
    };
    let shown = if is_json { out.json(result.json().as_str()) } else { show_result(&result, &args.save_dir, out) };
    let shown = shown.and_then(|()| out.flush());
    if !result.is_error {
        return shown;
    }
    if !is_json {
        terminal::error("the tool reported a failure");
        hint().iter().for_each(|hint| terminal::hint(hint));
    }
    Err(Failure::Shown(TOOL_FAILED))
}

/// `None` if the server is there but will not list its tools, which does not mean that it will not run one.
fn list_for_schemas(server: &Server, name: &str, wait: Duration) -> Outcome<Option<ListToolsResult>> {
    server.connect_for(name, wait)?;
    match server.list_tools().wait() {
        Err(error) if matches!(error.kind(), ErrorKind::Protocol | ErrorKind::Http | ErrorKind::Limit) => {
            log::warn!("{error}; with no schema, a value that is valid JSON is sent as JSON, and any other as text");
            Ok(None)
        }
        listed => Ok(Some(listed?)),
    }
}

/// The likely reason why a call failed, if the list shows one.
fn diagnose(listed: &ListToolsResult, name: &str, arguments: &JsonObject) -> Option<String> {
    let Some(tool) = find(listed, name) else { return Some(not_listed("tool", name, names(listed))) };
    let missing: Vec<_> = (schema_of(tool).properties().into_iter())
        .filter(|property| property.is_required && arguments.iter().all(|(name, _)| name != property.name))
        .map(|property| format!("{}=<{}>", property.name, property.schema.summary()))
        .collect();
    (!missing.is_empty()).then(|| format!("{name} requires {}", missing.join(" ")))
}

fn show_result(result: &CallToolResult, folder: &std::path::Path, out: &mut Output) -> Outcome {
    result.content.iter().try_for_each(|block| content::show(out, block, folder))?;
    // Servers usually repeat their structured content as text, and it should not be shown twice.
    let has_text = result.content.iter().any(|block| block.as_text().is_some());
    match result.json().get("structuredContent") {
        Some(structured) if !has_text => out.json(structured),
        _ => Ok(()),
    }
}

fn find<'a>(listed: &'a ListToolsResult, name: &str) -> Option<&'a Tool> {
    listed.tools.iter().find(|tool| tool.name == name)
}

fn names(listed: &ListToolsResult) -> impl Iterator<Item = &str> {
    listed.tools.iter().map(|tool| tool.name.as_str())
}

fn schema_of(tool: &Tool) -> Schema {
    Schema::new(tool.input_schema.as_str())
}

fn show(tool: &Tool, out: &mut Output) -> Outcome {
    entry(tool, DEEPEST_SHOWN).show(out, true)?;
    let Some(schema) = &tool.output_schema else { return Ok(()) };
    let arguments = rows(&Schema::new(schema.as_str()), "", DEEPEST_SHOWN);
    Entry { name: "Result".into(), description: String::new(), arguments }.show(out, true)
}

fn entry(tool: &Tool, depth: usize) -> Entry {
    let description = tool.description.clone().or_else(|| tool.title.clone()).unwrap_or_default();
    Entry { name: tool.name.clone(), description, arguments: rows(&schema_of(tool), "", depth) }
}

fn rows(schema: &Schema, path: &str, depth: usize) -> Vec<[String; 3]> {
    let mut all = Vec::new();
    for property in schema.properties() {
        let name = format!("{path}{}", property.name);
        let note = match property.schema.keyword("default") {
            _ if property.is_required => ", required".into(),
            Some(default) => format!(", default {}", layout::cut(&json::one_line(default), 40)),
            None => String::new(),
        };
        let about = property.schema.text("description").unwrap_or_default();
        all.push([name.clone(), format!("{}{note}", property.schema.summary()), about]);
        if depth > 0 && all.len() < MOST_NESTED_ROWS {
            all.extend(rows(&property.schema, &format!("{name}."), depth - 1));
        }
    }
    all
}
