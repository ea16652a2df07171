//! `prompts`, `prompt` and `complete`.

use mcpdual_core::{JsonObject, ListPromptsResult, Prompt, Reference};

use super::{Entry, end_list, entry_json, is_refusal, not_listed, unknown};
use crate::args::{Fetch, Listing};
use crate::failure::{Failure, Outcome};
use crate::input::arguments::Arguments;
use crate::layout;
use crate::output::{Output, content};
use crate::server::{RequestFlags, Server};
use crate::terminal::{self, BOLD, status};

pub fn list(args: Listing, out: &mut Output) -> Outcome {
    let page = args.single_page();
    let (server, mut operands) = Server::open_one_or_all(args.request)?;
    let wanted = operands.optional();
    operands.end()?;
    let mut call = server.list_prompts();
    if let Some(cursor) = &page {
        call = call.page(cursor.as_deref());
    }
    let listed = call.wait()?;
    server.report_left_out(&[listed.json()])?;

    if let Some(name) = wanted {
        let prompt = find(&listed, &name).ok_or_else(|| unknown("prompt", &name, names(&listed)))?;
        return if out.is_json {
            out.json(entry_json(listed.json(), "prompts", &name))
        } else {
            entry(prompt).show(out, true)
        };
    }
    if out.is_json {
        return out.json(listed.json().as_str());
    }
    for (index, prompt) in listed.prompts.iter().enumerate() {
        if index > 0 {
            out.text("")?;
        }
        entry(prompt).show(out, false)?;
    }
    end_list(out, listed.prompts.is_empty(), "prompts", listed.next_cursor.as_deref())
}

pub fn get(args: Fetch, out: &mut Output) -> Outcome {
    let (server, mut operands) = Server::open_one_or_all(args.request)?;
    let name = operands.name("the prompt's name")?;
    let arguments = Arguments::parse(&operands.rest())?.into_strings()?;
    let result = server.get_prompt(&name, &arguments).on_progress(status::progress).wait();
    status::clear();
    let result = match result {
        Err(error) if is_refusal(&server, &error) && !out.is_json => {
            return Err(Failure::hinting(error, diagnose(&server, &name, &arguments)));
        }
        result => result?,
    };

    if out.is_json {
        return out.json(result.json().as_str());
    }
    for message in &result.messages {
        out.line(&[(BOLD, &format!("{}:", layout::one_line(&message.role)))])?;
        content::show(out, &message.content, &args.save_dir)?;
    }
    Ok(())
}

pub fn complete(args: RequestFlags, out: &mut Output) -> Outcome {
    let (server, mut operands) = Server::open_one_or_all(args)?;
    let owner = operands.required("the prompt's name or the resource's template")?;
    let argument = operands.required("the argument's name")?;
    let (name, start) = argument.split_once('=').unwrap_or((&argument, ""));
    let known = Arguments::parse(&operands.rest())?.into_strings()?;
    let is_template = owner.contains('{') || owner.contains("://");
    let reference = if is_template { Reference::Resource(&owner) } else { Reference::Prompt(&owner) };
    let mut call = server.complete(reference, name, start);
    if known.iter().next().is_some() {
        call = call.context(&known);
    }
    let result = call.wait()?;

    if out.is_json {
        return out.json(result.json().as_str());
    }
    result.completion.values.iter().try_for_each(|value| out.text(value))?;
    out.flush()?;
    if result.completion.has_more {
        terminal::hint("the server has more values. Give a longer start");
    }
    Ok(())
}

/// The likely reason why the server refused, if the list shows one.
fn diagnose(server: &Server, name: &str, arguments: &JsonObject) -> Option<String> {
    let listed = server.list_prompts().wait().ok()?;
    let Some(prompt) = find(&listed, name) else { return Some(not_listed("prompt", name, names(&listed))) };
    let missing: Vec<_> = (prompt.arguments.iter())
        .filter(|argument| argument.required && arguments.get(&argument.name).is_none())
        .map(|argument| format!("{}=<string>", argument.name))
        .collect();
    (!missing.is_empty()).then(|| format!("{name} requires {}", missing.join(" ")))
}

fn find<'a>(listed: &'a ListPromptsResult, name: &str) -> Option<&'a Prompt> {
    listed.prompts.iter().find(|prompt| prompt.name == name)
}

fn names(listed: &ListPromptsResult) -> impl Iterator<Item = &str> {
    listed.prompts.iter().map(|prompt| prompt.name.as_str())
}

fn entry(prompt: &Prompt) -> Entry {
    let arguments = prompt.arguments.iter().map(|argument| {
        let kind = if argument.required { "string, required" } else { "string" };
        [argument.name.clone(), kind.into(), argument.description.clone().unwrap_or_default()]
    });
    let description = prompt.description.clone().or_else(|| prompt.title.clone()).unwrap_or_default();
    Entry { name: prompt.name.clone(), description, arguments: arguments.collect() }
}
