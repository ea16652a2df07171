//! Requests that a server may answer with `input_required`, and so take more than one round.

use std::borrow::Cow;
use std::time::Duration;

use super::normalize::normalize;
use super::{Engine, Op, Request, elicit};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{JsonObject, Members};
use crate::base::names::{self, MANUAL_INPUT, MAX_INPUT_ROUNDS, ON_ELICITATION};
use crate::base::topic::Topic;
use crate::era::{CallContext, RpcRequest};
use crate::wire::method;

/// A round that asks for nothing means "not yet", so after the first they are spaced out.
const IDLE_ROUND_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_IDLE_ROUND_PAUSE: Duration = Duration::from_millis(250);

impl Engine {
    /// The result, and whether it came at once, with no input or state behind it.
    pub(super) async fn with_rounds(
        &self,
        caller: CallContext<'_>,
        method: &str,
        request: &Request,
    ) -> Result<(JsonObject, bool)> {
        let mut is_under_way = false;
        self.run_rounds(caller, method, request, &mut is_under_way).await.map_err(|error| {
            let is_its_answer = error.kind() == ErrorKind::Protocol && error.code().is_some() && error.0.is_answer;
            if is_under_way && !is_its_answer && !error.outcome_unknown() {
                error.with_unknown_outcome()
            } else {
                error
            }
        })
    }

    /// `is_under_way` tells whether a tool has begun and was still at work when it last answered.
    async fn run_rounds(
        &self,
        caller: CallContext<'_>,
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
            let rpc = RpcRequest { has_effects, continues, ..RpcRequest::new(caller, method, &params) };
            let result = match method == method::CALL_TOOL && self.connector.transport.has_headers() {
                true => self.call_with_headers(&rpc).await?,
                false => self.send(&rpc).await?,
            };

            if result.get_str("resultType").as_deref() != Some("input_required") {
                // An extension may define result types of its own.
                if !is_raw || self.options.extensions.is_empty() {
                    self.check_complete(method, &result)
                        .map_err(|error| if has_effects { error.with_unknown_outcome() } else { error })?;
                }
                return Ok((
                    if is_raw { result.with_default("resultType", "\"complete\"") } else { normalize(method, result) },
                    !continues,
                ));
            }
            let questions = self.questions_in(&result, caller.elicits)?;
            *is_under_way = is_tool && questions.is_empty();
            if request.options.manual_input && !questions.is_empty() {
                return Ok((normalize(method, with_questions(result, &questions)), false));
            }
            round += 1;
            if round > self.options.max_input_rounds {
                let (label, limit) = (&self.reporter.label, round - 1);
                let text = format!(
                    "{label} still wanted input after {limit} rounds. If it needs more, raise {MAX_INPUT_ROUNDS}"
                );
                return Err(Error::new(ErrorKind::Limit, text));
            }
            let params = params.to_mut();
            params.remove("inputResponses");
            params.remove("requestState");
            result.get("requestState").inspect(|state| params.push_raw("requestState", state));
            if questions.is_empty() {
                Box::pin(caller.job.sleep(pause)).await?;
                pause = (pause * 2).clamp(IDLE_ROUND_PAUSE, LONGEST_IDLE_ROUND_PAUSE);
            } else {
                params.push_raw("inputResponses", Box::pin(answers_to(caller, questions)).await?.as_str());
            }
        }
    }

    pub(super) fn check_complete(&self, method: &str, result: &JsonObject) -> Result<()> {
        let Some(kind) =
            result.get("resultType").filter(|_| result.get_str("resultType").as_deref() != Some("complete"))
        else {
            return Ok(());
        };
        let (label, kind) = (&self.reporter.label, self.reporter.secrets.quote(kind));
        Err(Error::protocol(format!(
            "{label} answered {method} with the resultType {kind}, which mcpdual does not know there"
        )))
    }

    /// The elicitations in an `input_required` result, by key. All are checked before anyone is asked.
    fn questions_in(&self, result: &JsonObject, can_ask: bool) -> Result<Vec<(String, JsonObject)>> {
        let label = &self.reporter.label;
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
                self.reporter.secrets.quote(other)
            ))),
        };
        requests.iter().map(|(key, request)| Ok((key.into_owned(), question(request)?))).collect()
    }
}

/// Gives a caller who takes the round by hand the questions that a handler would get.
fn with_questions(result: JsonObject, questions: &[(String, JsonObject)]) -> JsonObject {
    let mut requests = JsonObject::new();
    for (key, question) in questions {
        let request = JsonObject::new().with("method", method::ELICIT).with_raw("params", question.as_str());
        requests.push_raw(key, request.as_str());
    }
    result.with_raw("inputRequests", requests.as_str())
}

async fn answers_to(caller: CallContext<'_>, questions: Vec<(String, JsonObject)>) -> Result<JsonObject> {
    let mut answers = JsonObject::new();
    for (key, question) in questions {
        let answer = caller.job.ask(Topic::Elicitation, question.clone()).await?;
        answers.push_raw(&key, elicit::response(&question.members(), &answer)?.as_str());
    }
    Ok(answers)
}
