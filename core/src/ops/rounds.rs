//! Requests that a server may answer with `input_required`, and so take more than one round.

use std::borrow::Cow;
use std::time::Duration;

use super::normalize::normalize;
use super::{Op, Request, Requester, elicit, tools};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{JsonObject, Members};
use crate::base::names::{self, MANUAL_INPUT, MAX_INPUT_ROUNDS, ON_ELICITATION};
use crate::base::topic::Topic;
use crate::era::{CallContext, RpcRequest};
use crate::wire::method;

/// A round that asks no question means "not yet". After the first such round, we pause before each retry.
const IDLE_ROUND_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_IDLE_ROUND_PAUSE: Duration = Duration::from_millis(250);

/// Returns the result, and whether it may be cached, which it may only if it took a single round.
pub(super) async fn run(
    requester: &Requester,
    call: CallContext<'_>,
    method: &str,
    request: &Request,
) -> Result<(JsonObject, bool)> {
    let mut is_under_way = false;
    run_rounds(requester, call, method, request, &mut is_under_way).await.map_err(|error| {
        let is_servers_answer = error.kind() == ErrorKind::Protocol && error.code().is_some() && error.0.is_answer;
        if is_under_way && !is_servers_answer && !error.outcome_unknown() {
            error.with_unknown_outcome()
        } else {
            error
        }
    })
}

/// Sets `is_under_way` while the last answer said that a tool has begun and is still at work.
async fn run_rounds(
    requester: &Requester,
    call: CallContext<'_>,
    method: &str,
    request: &Request,
    is_under_way: &mut bool,
) -> Result<(JsonObject, bool)> {
    let is_raw = matches!(request.op, Op::Raw(_));
    let is_tool = is_raw || method == method::CALL_TOOL;
    let mut params = Cow::Borrowed(&request.params);
    let (mut round, mut pause) = (0, Duration::ZERO);
    loop {
        // State and answers may be good for one use only, so a later round is never sent twice either.
        let continues = params.get("requestState").is_some() || params.get("inputResponses").is_some();
        let has_effects = is_tool || continues;
        let rpc = RpcRequest { has_effects, continues, ..RpcRequest::new(call, method, &params) };
        // `has_headers` is true of HTTP, whether or not this call has any of its own.
        let result = if method == method::CALL_TOOL && requester.connector.transport.has_headers() {
            tools::call_with_headers(requester, &rpc).await?
        } else {
            requester.send(&rpc).await?
        };

        if result.get_str("resultType").as_deref() != Some("input_required") {
            // An extension may define result types of its own.
            if !is_raw || requester.options.extensions.is_empty() {
                requester
                    .check_complete(method, &result)
                    .map_err(|error| if has_effects { error.with_unknown_outcome() } else { error })?;
            }
            return Ok((
                if is_raw { result.with_default("resultType", "\"complete\"") } else { normalize(method, result) },
                !continues,
            ));
        }
        let questions = questions_in(requester, &result, call.elicits)?;
        *is_under_way = is_tool && questions.is_empty();
        if request.options.manual_input && !questions.is_empty() {
            return Ok((normalize(method, with_questions(result, &questions)), false));
        }
        round += 1;
        if round > requester.options.max_input_rounds {
            let (label, limit) = (&requester.reporter.label, round - 1);
            let text =
                format!("{label} still wanted input after {limit} rounds. If it needs more, raise {MAX_INPUT_ROUNDS}");
            return Err(Error::new(ErrorKind::Limit, text));
        }
        let params = params.to_mut();
        params.remove("inputResponses");
        params.remove("requestState");
        if let Some(state) = result.get("requestState") {
            params.push_raw("requestState", state);
        }
        if questions.is_empty() {
            Box::pin(call.job.sleep(pause)).await?;
            pause = (pause * 2).clamp(IDLE_ROUND_PAUSE, LONGEST_IDLE_ROUND_PAUSE);
        } else {
            params.push_raw("inputResponses", Box::pin(answers_to(call, questions)).await?.as_str());
        }
    }
}

/// The elicitations in an `input_required` result, by key. All are checked before anyone is asked.
fn questions_in(requester: &Requester, result: &JsonObject, can_ask: bool) -> Result<Vec<(String, JsonObject)>> {
    let label = &requester.reporter.label;
    let requests = Members::of(result.get("inputRequests").unwrap_or_default());
    if requests.0.is_empty() && result.get("requestState").is_none() {
        return Err(Error::protocol(format!("{label} asked for input without inputRequests or requestState")));
    }
    let unsupported = |text: String| Error::new(ErrorKind::Unsupported, text);
    let question = |request: &str| match Members::of(request).str("method").as_deref().unwrap_or_default() {
        method::ELICIT if can_ask => elicit::question(&Members::of(request))
            .map_err(|problem| Error::protocol(format!("{label} sent an elicitation that {problem}"))),
        method::ELICIT => Err(unsupported(match names::language() {
            names::Language::Command => {
                format!("{label} needs an answer from the user. Run the command at a terminal")
            }
            _ => format!(
                "{label} needs an answer from the user. Set an elicitation handler with {ON_ELICITATION}, or take \
                 the round by hand with {MANUAL_INPUT}"
            ),
        })),
        other => Err(unsupported(format!(
            "{label} needs the client to answer {}. Only elicitation is supported: roots and sampling are deprecated",
            requester.reporter.secrets.quote(other)
        ))),
    };
    requests.iter().map(|(key, request)| Ok((key.into_owned(), question(request)?))).collect()
}

/// For `manual_input`: puts the checked questions in the result, as a handler would have got them.
fn with_questions(result: JsonObject, questions: &[(String, JsonObject)]) -> JsonObject {
    let mut requests = JsonObject::new();
    for (key, question) in questions {
        let request = JsonObject::new().with("method", method::ELICIT).with_raw("params", question.as_str());
        requests.push_raw(key, request.as_str());
    }
    result.with_raw("inputRequests", requests.as_str())
}

async fn answers_to(call: CallContext<'_>, questions: Vec<(String, JsonObject)>) -> Result<JsonObject> {
    let mut answers = JsonObject::new();
    for (key, question) in questions {
        let answer = call.job.ask(Topic::Elicitation, question.clone()).await?;
        answers.push_raw(&key, elicit::response(&question.members(), &answer)?.as_str());
    }
    Ok(answers)
}
