//! `listen`.

use mcpdual_core::{Filter, JsonObject, Notification};

use crate::args::Listen;
use crate::failure::Outcome;
use crate::layout;
use crate::output::Output;
use crate::server::Server;
use crate::terminal::{self, DIM, signals};

pub fn run(args: Listen, out: &mut Output) -> Outcome {
    let (server, operands) = Server::open(args.request)?;
    let uris = operands.rest();
    let follows_all = uris.is_empty() && !(args.tools || args.prompts || args.resources);
    let filter = Filter {
        tools_list_changed: args.tools || follows_all,
        prompts_list_changed: args.prompts || follows_all,
        resources_list_changed: args.resources || follows_all,
        resource_subscriptions: uris,
    };
    let subscription = server.prepare(server.client()?.listen(&filter)).wait()?;
    let refused = refused(&filter, &subscription.acknowledged);
    if !refused.is_empty() {
        terminal::warning(&format!("the server will not report changes to {}", refused.join(", ")));
    }
    if !out.is_json {
        terminal::say(DIM, "Listening. Ctrl-C stops.", "");
    }
    for _ in 0..args.count.unwrap_or(usize::MAX) {
        let event = match subscription.next_event().cancel_on(signals::token()).wait() {
            Ok(Some(event)) => event,
            Err(error) if !signals::token().is_cancelled() => return Err(error.into()),
            _ => break,
        };
        if out.is_json { out.json_laid_out(event.json().as_str(), false) } else { out.text(&describe(&event)) }?;
        out.flush()?;
    }
    Ok(())
}

fn refused<'a>(asked: &'a Filter, agreed: &Filter) -> Vec<&'a str> {
    let lists = [
        ("its tools", asked.tools_list_changed && !agreed.tools_list_changed),
        ("its prompts", asked.prompts_list_changed && !agreed.prompts_list_changed),
        ("its resources", asked.resources_list_changed && !agreed.resources_list_changed),
    ];
    let uris = asked.resource_subscriptions.iter().map(|uri| (&**uri, !agreed.resource_subscriptions.contains(uri)));
    lists.into_iter().chain(uris).filter_map(|(name, is_refused)| is_refused.then_some(name)).collect()
}

fn describe(event: &Notification) -> String {
    if event.missed {
        return "events may have been missed".into();
    }
    let params = JsonObject::from_text(event.params.as_str(), "params").unwrap_or_default();
    let what = event.method.trim_start_matches("notifications/");
    layout::one_line(&format!("{what} {}", params.get_str("uri").unwrap_or_default()))
}
