//! `probe`.

use mcpdual_core::ProbeReport;

use crate::failure::{Failure, Outcome, exit_code};
use crate::layout;
use crate::output::Output;
use crate::server::{SelectedServer, ServerArgs};
use crate::terminal::{self, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, signals};

pub fn run(selection: ServerArgs, out: &mut Output) -> Outcome {
    let (SelectedServer { target, options, .. }, operands) = selection.single(None)?;
    operands.end()?;
    let report = mcpdual_core::probe(target, options).cancel_on(signals::token()).wait()?;
    if out.is_json { out.json(report.json().as_str()) } else { show(&report, out) }?;
    let Some(error) = report.error else { return Ok(()) };
    if !out.is_json {
        out.flush()?;
        terminal::error(&error.message);
    }
    Err(Failure::Shown(exit_code(&error.kind)))
}

fn show(report: &ProbeReport, out: &mut Output) -> Outcome {
    let server = report.server_info.as_ref().map(|info| format!("{} {} (self-reported)", info.name, info.version));
    let session = report.session_required.map(|is_required| if is_required { "required" } else { "not required" });
    let capabilities = report.json().get("capabilities").and_then(|json| {
        let all = mcpdual_core::JsonObject::from_text(json, "the capabilities").ok()?;
        let names: Vec<_> = all.iter().map(|(name, _)| name).collect();
        Some(if names.is_empty() { "none".into() } else { names.join(", ") })
    });
    let facts = [
        ("Era", Some(report.era.clone())),
        ("Version", report.protocol_version.clone()),
        ("Session", session.map(Into::into)),
        ("Server", server),
        ("Capabilities", capabilities),
        ("Instructions", report.instructions.as_deref().map(layout::first_paragraph)),
    ];
    for [label, value] in layout::aligned(facts.into_iter().filter_map(|(label, value)| Some([label.into(), value?]))) {
        out.line(&[(BOLD, &label), (PLAIN, &value)])?;
    }
    if report.versions.iter().all(|version| version.supported.is_none()) {
        return Ok(());
    }

    out.text("")?;
    let verdict = |supported| match supported {
        Some(true) => (GOOD, "supported"),
        Some(false) => (DIM, "not supported"),
        None => (DOUBTFUL, "unknown"),
    };
    let rows =
        report.versions.iter().map(|row| [row.version.clone(), verdict(row.supported).1.into(), row.detail.clone()]);
    for ([version, support, detail], row) in layout::aligned(rows).into_iter().zip(&report.versions) {
        out.line(&[(PLAIN, &version), (verdict(row.supported).0, &support), (DIM, &detail)])?;
    }
    Ok(())
}
