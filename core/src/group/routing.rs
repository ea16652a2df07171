//! Finds the server that a call is for, and turns the group's name for a tool or prompt into that server's own.

use std::sync::Arc;
use std::time::Duration;

use super::catalogue::{Listing, fits_template};
use super::{Servers, names};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::MAX_TIMEOUT;
use crate::base::secrets::printable;
use crate::ops::{List, Op, Request};
use crate::runtime::{Job, after};

impl Servers {
    pub(super) async fn route(self: &Arc<Self>, job: &Job, mut request: Request) -> Result<JsonObject> {
        let params = &mut request.params;
        let chosen = params.get_str("server").map(String::from);
        params.remove("server");
        let server = match request.op {
            Op::CallTool => self.resolve_name(job, List::TOOLS, params).await?,
            Op::GetPrompt => self.resolve_name(job, List::PROMPTS, params).await?,
            Op::ReadResource => self.server_with_resource(job, chosen, params).await?,
            Op::Complete => {
                let mut reference = JsonObject::from_text(params.get("ref").unwrap_or_default(), "ref")?;
                let server = match reference.get("name") {
                    Some(_) => self.resolve_name(job, List::PROMPTS, &mut reference).await?,
                    None => self.server_with_resource(job, chosen, &reference).await?,
                };
                params.set_raw("ref", reference.as_str());
                server
            }
            _ => return Err(Error::new(ErrorKind::Unsupported, "a group cannot do that: use one server's own client")),
        };
        let engine = self.client(&server)?.engine.clone();
        let (timeout, max_timeout) = request.time_limits(&engine.options);
        if request.options.timeout.is_none() {
            job.reset_timeout(timeout);
        }
        engine.run(&job.within(max_timeout, MAX_TIMEOUT), &request).await
    }

    /// Replaces `server__tool` in `named` with the server's own name for the tool or prompt. Returns the name of the
    /// server.
    async fn resolve_name(self: &Arc<Self>, job: &Job, list: &'static List, named: &mut JsonObject) -> Result<String> {
        let name = named.get_str("name").unwrap_or_default().into_owned();
        let unknown = || {
            let (kind, name) = (list.member.trim_end_matches('s'), printable(&name));
            Error::config(format!(
                "the group has no {kind} called \"{name}\". Its list has the names, each as server__{kind}"
            ))
        };
        let prefix = names::prefix_of(&name);
        let found = self
            .members
            .lock()
            .iter()
            .enumerate()
            .find(|(_, member)| Some(&*member.prefix) == prefix)
            .map(|(index, member)| (index, member.name.clone()));
        let (index, server) = found.ok_or_else(unknown)?;
        let look_up = || {
            self.members.lock()[index]
                .list_state(list)
                .listing
                .as_ref()
                .and_then(|listing| listing.own.get(&name).cloned())
        };
        if look_up().is_none() {
            // The name may be new, or its server may be late or have restarted. The call needs that server anyway, so
            // it waits for a fresh list.
            self.client(&server)?;
            self.fetch(index, list, true, Duration::ZERO);
            Box::pin(self.wait_for(job, |members| members[index].list_state(list).fetch.map(|_| after(Duration::MAX))))
                .await?;
        }
        let failure = || self.members.lock()[index].list_state(list).failure.clone();
        let own = look_up().ok_or_else(|| failure().unwrap_or_else(unknown))?;
        named.set_raw("name", &crate::base::json::quoted(&own));
        Ok(server)
    }

    /// A URI does not name its server. Unless the caller has `chosen` one, it is the server that lists the URI, or else
    /// the one that lists a template for it. A template counts only once every server has sent its lists.
    async fn server_with_resource(
        self: &Arc<Self>,
        job: &Job,
        chosen: Option<String>,
        params: &JsonObject,
    ) -> Result<String> {
        if let Some(server) = chosen {
            return Ok(server);
        }
        let uri = params.get_str("uri").unwrap_or_default();
        let holders = |list: &List| -> Vec<String> {
            let holds = |listing: &Arc<Listing>| {
                listing.own.contains_key(&*uri)
                    || (list == List::TEMPLATES && listing.own.keys().any(|template| fits_template(template, &uri)))
            };
            let mut members = self.members.lock();
            members
                .iter_mut()
                .filter_map(|member| {
                    member.list_state(list).listing.as_ref().is_some_and(holds).then(|| member.name.clone())
                })
                .collect()
        };
        let mut found = Vec::new();
        for list in [List::RESOURCES, List::TEMPLATES] {
            let is_incomplete = self.members.lock().iter_mut().any(|member| member.is_yet_to_send(list));
            if is_incomplete || holders(list).is_empty() {
                Box::pin(self.refresh(job, list, false)).await?;
            }
            found = holders(list);
            if !found.is_empty() {
                break;
            }
        }
        let (mut is_listed, mut absent) = (false, Vec::new());
        for member in self.members.lock().iter_mut() {
            for list in [List::RESOURCES, List::TEMPLATES] {
                is_listed |= member.list_state(list).listing.as_ref().is_some_and(|it| it.own.contains_key(&*uri));
            }
            if member.lacks(List::RESOURCES) || member.lacks(List::TEMPLATES) {
                absent.push(member.name.clone());
            }
        }
        let problem = match &found[..] {
            [only] if is_listed || absent.is_empty() => return Ok(only.clone()),
            [only] => format!(
                "that resource only fits a template of {}, and may belong to a server that has not sent its lists: {}",
                printable(only),
                printable(&absent.join(", "))
            ),
            [] => "no server of the group lists that resource".into(),
            several => {
                format!("more than one server of the group has that resource: {}", printable(&several.join(", ")))
            }
        };
        Err(Error::config(format!("{problem}. Name the server to ask")))
    }
}
