//! The report of `report`. It is for someone who never opens a terminal, so it has no hashes and none of our terms.

use serde_json::{Value, json};

use super::page::{Block, Page, Tone};
use super::render::Printable;
use super::{audit_json, changes, deployments, exceptions, figures, matrix, release};
use crate::actions::audit::{Audit, AuditState};
use crate::actions::changes::ReleaseChange;
use crate::actions::deployed::PlaceStatus;
use crate::actions::report::{Account, ReleaseComparison};
use crate::gates::{CameAndWent, Verdict};
use crate::record::sign_offs::CountedSignOff;
use crate::words::{count, day, list, without_hashes};

fn result_in_words(audit: &Audit) -> String {
    let Some(decision) = &audit.assessment.decision else { return String::new() };
    let approvers = match list(decision.sign_offs.iter().map(CountedSignOff::names)) {
        nobody if nobody.is_empty() => nobody,
        names => format!(" It was approved by {names}."),
    };
    match audit.state() {
        AuditState::Withdrawn => {
            let withdrawals = audit.assessment.withdrawals().map(|each| &each.body);
            let lines = withdrawals.map(|body| format!("by {} on {}: {}", body.signer, day(body.time), body.reason));
            format!("It must not be used. It was withdrawn {}", list(lines))
        }
        AuditState::NotVerified | AuditState::Ungated | AuditState::BeforeAdoption => {
            "It is NOT cleared for release. `release-gate status` says why.".into()
        }
        AuditState::Verified if exceptions::of(audit).is_some() => {
            "It did not pass every check, and was let through as an exception.".into()
        }
        AuditState::Verified if conditions(audit).is_empty() => format!("It passed every check.{approvers}"),
        AuditState::Verified => {
            format!("It passed every check that stops a release, with the shortfalls below.{approvers}")
        }
    }
}

/// A line for each gate that was not met, and that the criteria let through.
fn conditions(audit: &Audit) -> Vec<String> {
    let Some(body) = audit.assessment.decision.as_ref().map(|decision| &decision.body) else { return Vec::new() };
    let gates = body.gates.iter().filter(|gate| gate.verdict(body.strict) == Verdict::GoWithConditions);
    gates
        .map(|gate| format!("{}: {}; wanted: {}", exceptions::title_of(&gate.id), gate.found, gate.requirement))
        .collect()
}

/// A row for each change. The last columns are left out, where they are empty.
fn table_of(rows: &[ReleaseChange]) -> Block {
    const COLUMNS: [&str; 5] = ["Change", "Author", "Pull request", "Reviewers", "Tickets"];
    let row = |change: &ReleaseChange| {
        let line = change.line.as_ref();
        let remarks: String = changes::exceptions_of(change).iter().map(|each| format!(" ({each})")).collect();
        vec![
            line.map(|line| line.subject.clone()).unwrap_or_default() + &remarks,
            line.map(|line| line.author.name.clone()).unwrap_or_default(),
            changes::pull_of(change),
            list(&change.entry.reviewers),
            list(&change.entry.tickets),
        ]
    };
    let mut rows: Vec<_> = rows.iter().map(row).collect();
    let is_filled = |&column: &usize| rows.iter().any(|row| !row[column].is_empty());
    let last_column = (2..COLUMNS.len()).rfind(is_filled).unwrap_or(1);
    let width = last_column + 1;
    rows.iter_mut().for_each(|row| row.truncate(width));
    Block::Table(&COLUMNS[..width], rows)
}

/// Adds the changes, and the tests, findings, defects and packages that came and went.
pub(super) fn add_what_changed(page: &mut Page, rows: &[ReleaseChange], comparison: &ReleaseComparison) {
    page.section(&format!("{} since {}", count(rows.len(), "change"), comparison.since), [table_of(rows)]);
    let turnover = &comparison.turnover;
    for (CameAndWent { came, went }, came_as, went_as) in [
        (&turnover.tests, "New tests", "Tests that are gone"),
        (&turnover.failing_tests, "Tests that began to fail", "Tests that no longer fail"),
        (&turnover.findings, "New findings of scanners", "Findings of scanners that are gone"),
        (&turnover.open_defects, "Newly open defects", "Defects that are no longer open"),
        (&turnover.packages, "New packages", "Packages that are gone"),
    ] {
        page.section(came_as, [Block::List(came.clone())]);
        page.section(went_as, [Block::List(went.clone())]);
    }
}

/// Each figure, with the earlier release's after it.
pub(super) fn figures_of(audit: &Audit, comparison: Option<&ReleaseComparison>) -> Option<Block> {
    let earlier = comparison.and_then(|each| Some((each.since.clone(), each.summary.clone()?)));
    let fields = figures::beside(&audit.assessment.decision.as_ref()?.body.summary, earlier.as_ref());
    (!fields.is_empty()).then_some(Block::Fields(fields))
}

fn signed_line(sign_off: &CountedSignOff, deed: &str) -> String {
    let body = &sign_off.record.body;
    format!("{} {deed} on {}, and wrote: “{}”", sign_off.names(), day(body.time), body.reason)
}

fn exception_lines(audit: &Audit) -> Vec<String> {
    let Some(exception) = exceptions::of(audit) else { return Vec::new() };
    let open = exception.open.iter().map(|line| without_hashes(line));
    open.chain(exception.sign_offs.iter().map(|each| signed_line(each, "let it through"))).collect()
}

/// The edits of the terms, and the reasons of those who approved them with this release.
fn edit_lines(audit: &Audit) -> Vec<String> {
    let mut lines: Vec<_> = audit.edits.iter().map(|edit| without_hashes(edit)).collect();
    if !lines.is_empty() {
        let sign_offs = audit.assessment.decision.iter().flat_map(|decision| &decision.sign_offs);
        let of_terms = sign_offs.filter(|each| each.record.body.terms.is_some());
        lines.extend(of_terms.map(|each| signed_line(each, "approved this")));
    }
    lines
}

fn place_line(standing: &PlaceStatus) -> Option<String> {
    let deployment = &standing.running.as_ref()?.deployment;
    let since = deployment.ending.as_ref().map_or(deployment.body.time, |ending| ending.time);
    let mut parts = vec![format!("{}, since {}", deployments::place_name(&standing.place), day(since))];
    parts.extend(
        deployment.sign_offs.iter().map(|each| format!("{} let it in: “{}”", each.names(), each.record.body.reason)),
    );
    parts.extend(deployments::exceptions(deployment));
    Some(parts.join("; "))
}

impl Printable for Account {
    fn page(&self) -> Page {
        let (audit, mut page) = (&self.audit, Page::default());
        let criteria = audit.rerun.as_ref().map(|rerun| &rerun.criteria);
        let product =
            release::project_title(criteria.and_then(|own| own.name.as_ref()), &audit.assessment.target.project);
        let title = match (product, audit.tag()) {
            (Some(product), Some(tag)) => format!("{product} {tag}"),
            (None, Some(tag)) => format!("Release {tag}"),
            (Some(product), None) => format!("What is new in {product}"),
            (None, None) => "What is new".into(),
        };
        let tone = match audit.state() {
            AuditState::Verified if exceptions::of(audit).is_none() => Tone::Good,
            AuditState::Verified => Tone::Caution,
            _ => Tone::Bad,
        };
        page.add(Block::Title(tone, title));
        let verb = if audit.tag().is_some() { "Released" } else { "Checked" };
        let when = audit.time().map(|time| format!("{verb} on {}. ", day(time))).unwrap_or_default();
        let first = if self.comparison.is_none() { " It is the first release, so nothing is compared." } else { "" };
        page.add(Block::Text(format!("{when}{}{first}", result_in_words(audit))));
        page.section("Exceptions", [Block::List(exception_lines(audit))]);
        for earlier in &self.between {
            page.section(&format!("Exceptions in {}", earlier.name()), [Block::List(exception_lines(earlier))]);
        }
        page.section("Shortfalls", [Block::List(conditions(audit))]);
        page.section("Figures", figures_of(audit, self.comparison.as_ref()));
        if let Some(comparison) = &self.comparison {
            add_what_changed(&mut page, &self.changes, comparison);
        }
        if let Some(rerun) = &audit.rerun {
            page.section("Known problems that ship", [Block::List(rerun.particulars.accepted.clone())]);
        }
        let edits = self.between.iter().rev().chain([audit]).flat_map(edit_lines).collect();
        page.section("Changes to the checks, or to the people who may sign", [Block::List(edits)]);
        page.section("Where it runs", [Block::List(self.places.iter().filter_map(place_line).collect())]);
        audit.rerun.iter().for_each(|rerun| matrix::add(&mut page, &rerun.particulars));
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let (audit, comparison) = (&self.audit, self.comparison.as_ref());
        let exception = |audit: &Audit| {
            let found = exceptions::of(audit)?;
            let sign_offs: Value = found.sign_offs.iter().map(audit_json::sign_off).collect();
            Some(json!({ "release": audit.name(), "open": found.open, "signOffs": sign_offs }))
        };
        json!({
            "tag": audit.tag(),
            "releasable": audit.assessment.is_releasable(),
            "result": result_in_words(audit),
            "time": audit.time(),
            "since": comparison.map(|each| &each.since),
            "summary": audit.assessment.decision.as_ref().map(|decision| &decision.body.summary),
            "earlierSummary": comparison.map(|each| &each.summary),
            "exceptions": std::iter::once(audit).chain(&self.between).filter_map(exception).collect::<Value>(),
            "conditions": conditions(audit),
            "accepted": audit.rerun.as_ref().map(|rerun| &rerun.particulars.accepted),
            "changes": self.changes.iter().map(changes::json).collect::<Value>(),
            "cameAndWent": comparison.map(|each| &each.turnover),
            "environments": self.places.iter().map(|each| json!(each.place.environment)).collect::<Value>(),
        })
    }
}
