//! `resources` and `read`.

use std::collections::BTreeMap;
use std::path::Path;

use mcpdual_core::{JsonObject, ListResourceTemplatesResult, ListResourcesResult, ReadResourceResult, Result};

use super::{end_list, is_refusal};
use crate::args::{Read, Resources};
use crate::failure::{Failure, Outcome, usage};
use crate::input::values::quoted;
use crate::layout;
use crate::output::{Output, content};
use crate::server::Server;
use crate::terminal::{BOLD, DIM, PLAIN, status};

const METHOD_NOT_FOUND: i64 = -32601;

pub fn list(args: Resources, out: &mut Output) -> Outcome {
    let page = args.listing.single_page();
    let (server, operands) = Server::open_one_or_all(args.listing.request)?;
    operands.end()?;
    let (mut resources, mut templates) = (None, None);
    if !args.templates {
        resources = Some(list_resources(&server, &page)?);
    }
    if args.templates || page.is_none() {
        templates = match list_templates(&server, &page) {
            // Many servers with resources have never heard of templates.
            Err(error) if error.code() == Some(METHOD_NOT_FOUND) && !args.templates => None,
            listed => Some(listed?),
        };
    }
    let lists =
        resources.iter().map(ListResourcesResult::json).chain(templates.iter().map(ListResourceTemplatesResult::json));
    server.report_left_out(&lists.collect::<Vec<_>>())?;

    if out.is_json {
        let templates = templates.as_ref().map(ListResourceTemplatesResult::json);
        return match (&resources, templates) {
            (None, Some(templates)) => out.json(templates.as_str()),
            _ => out.json(&joined(resources.as_ref().map(ListResourcesResult::json), templates)),
        };
    }
    let row = |address: &str, mime_type: &Option<String>, description: &Option<String>, name: &str| {
        [
            address.into(),
            mime_type.clone().unwrap_or_default(),
            layout::first_paragraph(description.as_deref().unwrap_or(name)),
        ]
    };
    let of_resources = resources.iter().flat_map(|listed| &listed.resources);
    let of_templates = templates.iter().flat_map(|listed| &listed.resource_templates);
    let rows = layout::aligned(
        (of_resources.map(|one| row(&one.uri, &one.mime_type, &one.description, &one.name)))
            .chain(of_templates.map(|one| row(&one.uri_template, &one.mime_type, &one.description, &one.name))),
    );
    let columns = out.columns().unwrap_or(usize::MAX);
    for [address, mime_type, about] in &rows {
        let room = columns.saturating_sub(layout::width(address) + layout::width(mime_type));
        out.line(&[(BOLD, address), (DIM, mime_type), (PLAIN, &layout::cut(about, room))])?;
    }
    let next_cursor = resources.and_then(|listed| listed.next_cursor).or_else(|| templates?.next_cursor);
    end_list(out, rows.is_empty(), "resources", next_cursor.as_deref())
}

fn list_resources(server: &Server, page: &Option<Option<String>>) -> Result<ListResourcesResult> {
    let call = server.list_resources();
    if let Some(cursor) = page { call.page(cursor.as_deref()) } else { call }.wait()
}

fn list_templates(server: &Server, page: &Option<Option<String>>) -> Result<ListResourceTemplatesResult> {
    let call = server.list_resource_templates();
    if let Some(cursor) = page { call.page(cursor.as_deref()) } else { call }.wait()
}

/// The list of resources, with the templates as one more member.
fn joined(resources: Option<&JsonObject>, templates: Option<&JsonObject>) -> String {
    const MEMBER: &str = "resourceTemplates";
    const LEFT_OUT: &str = "leftOut";
    let gaps = [templates, resources].map(|listed| JsonObject::from_text(listed?.get(LEFT_OUT)?, LEFT_OUT).ok());
    let left_out: BTreeMap<_, _> = gaps.iter().flatten().flat_map(JsonObject::iter).collect();
    let left_out: Vec<_> = left_out.iter().map(|(server, reason)| format!("{}:{reason}", quoted(server))).collect();
    let left_out = format!("{{{}}}", left_out.join(","));
    let templates = templates.and_then(|listed| listed.get(MEMBER)).unwrap_or("[]");
    let members = resources.into_iter().flat_map(JsonObject::iter).filter(|(name, _)| name != MEMBER);
    let members = members.map(|(name, json)| if name == LEFT_OUT { (name, &*left_out) } else { (name, json) });
    let members: String = members.map(|(name, json)| format!("{}:{json},", quoted(&name))).collect();
    format!("{{{members}\"{MEMBER}\":{templates}}}")
}

pub fn read(args: Read, out: &mut Output) -> Outcome {
    let (server, mut operands) = Server::open(args.fetch.request)?;
    let uri = operands.required("the resource's URI")?;
    operands.end()?;
    if out.is_json && args.output.is_some() {
        return Err(usage("--output writes the resource itself, so it cannot go with --json").into());
    }
    let result = server.prepare(server.client()?.read_resource(&uri)).on_progress(status::progress).wait();
    status::clear();
    let result = match result {
        Err(error) if is_refusal(&server, &error) && !out.is_json => {
            return Err(Failure::hinting(error, meant(&server, &uri)));
        }
        result => result?,
    };

    if let Some(path) = &args.output {
        return write_exactly(&result, path, out);
    }
    if out.is_json {
        return out.json(result.json().as_str());
    }
    for part in &result.contents {
        if result.contents.len() > 1 {
            content::note(out, &part.uri)?;
        }
        content::show_resource(out, part, &args.fetch.save_dir)?;
    }
    Ok(())
}

fn meant(server: &Server, uri: &str) -> Option<String> {
    let listed = list_resources(server, &None).ok()?;
    let meant = mcpdual_core::closest_name(uri, listed.resources.iter().map(|resource| resource.uri.as_str()))?;
    (meant != uri).then(|| format!("did you mean {meant}?"))
}

fn write_exactly(result: &ReadResourceResult, path: &Path, out: &mut Output) -> Outcome {
    let [part] = &result.contents[..] else {
        let count = result.contents.len();
        return Err(usage(format!("--output takes one part, and the resource has {count}. Leave it out")).into());
    };
    out.exact(&part.bytes()?, path)
}
