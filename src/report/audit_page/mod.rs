//! The audit page: every release in one HTML file that loads nothing and runs no script.

mod chart;
mod links;
mod opening;
mod trends;

use super::audit::{self, AuditDetail};
use super::bounds::fit;
use super::html::{self, badge, escape};
use super::page::{Block, Page, Tone};
use super::{account, deployments, exceptions, log, release};
use crate::actions::audit::{Audit, AuditOfAll, AuditState, Request};
use crate::actions::deployed::AuditedDeployment;
use crate::actions::log::Log;
use crate::gates::Verdict;
use crate::words::{count, day};

// The page stays under 5 MB, so that it can be mailed, and opened on a phone.
const BYTES_OF_RELEASES: usize = 2_400_000;
const BYTES_OF_ROWS: usize = 400_000;
const BYTES_OF_CHARTS: usize = 500_000;
const BYTES_OF_TABLE: usize = 300_000;
/// With less, the details of a release would say nothing. So the older releases get only their row.
const LEAST_BYTES_OF_RELEASE: usize = 12_000;

/// The whole page.
pub fn render(all: &AuditOfAll, log: &Log, deployments: &[AuditedDeployment], request: &Request) -> String {
    let name = release::project_title(all.name.as_ref(), &request.project);
    let title = name.map_or("Release audit".into(), |name| format!("{name}: release audit"));
    let mut body = format!("<h1>{}</h1>\n", escape(&title));
    body += &opening::render(all, request);
    body += &fit(BYTES_OF_CHARTS, all.audits.len(), |shown| trends::of_releases(&all.audits, shown));
    body += &of_releases(&all.audits, deployments);
    body += &of_deployments(deployments);
    body += &between_releases(log);
    html::document(&title, &body)
}

/// Sorts the audits by date. A tag that has none stays beside the one before it.
fn newest_first(audits: &[Audit]) -> Vec<&Audit> {
    let mut latest = None;
    let mut dated = Vec::new();
    for audit in audits {
        latest = audit.time().or(latest);
        dated.push((latest, audit));
    }
    dated.sort_by_key(|(time, _)| *time);
    dated.into_iter().rev().map(|(_, audit)| audit).collect()
}

fn of_releases(audits: &[Audit], deployments: &[AuditedDeployment]) -> String {
    const KEY: &str = "A <em>go</em> met every requirement. A <em>condition</em> is a shortfall that the team agreed \
        beforehand not to stop for. An <em>exception</em> is a release that a person let through with a requirement \
        unmet. An <em>ungated</em> tag was made with no go, and a person has since signed that they knew of it.";
    if audits.is_empty() {
        return String::new();
    }
    let mut html = format!(
        "<h2>Releases, newest first</h2>\n<p class=\"key\">{KEY}</p>\n<div class=\"heads\" aria-hidden=\"true\">\
         <span>Release</span><span>Date</span><span>Result</span><span>State</span></div>\n"
    );
    let share = (BYTES_OF_RELEASES / audits.len()).max(LEAST_BYTES_OF_RELEASE);
    for (index, audit) in newest_first(audits).into_iter().enumerate() {
        if html.len() > BYTES_OF_RELEASES + BYTES_OF_ROWS {
            let rest = count(audits.len() - index, "older release");
            return html + &format!("<p>{rest} are left out. Make this page again with --to and a date.</p>\n");
        }
        let has_room = html.len() < BYTES_OF_RELEASES;
        let page = has_room.then(|| details_of(audit, deployments));
        let cut = |page: &Page, shown| html::render(&page.cut_to(shown, "; `release-gate report TAG` has all"));
        let details = page.map(|page| fit(share, 200, |shown| cut(&page, shown)));
        html += &release_row(audit, details.as_deref().unwrap_or("<p>See <code>release-gate report TAG</code>.</p>"));
    }
    html
}

fn details_of(audit: &Audit, deployments: &[AuditedDeployment]) -> Page {
    let mut page = Page::default();
    if let Some(comparison) = &audit.comparison {
        page.section("Figures", account::figures_of(audit, Some(comparison)));
        account::add_what_changed(&mut page, audit.changes.as_ref().map_or(&[], |own| &own.rows), comparison);
    }
    let own = deployments.iter().rev().filter(|each| each.deployment.body.release.as_deref() == audit.tag());
    page.section("Deployments", [deployments::rows(own)]);
    audit::add_details(&mut page, audit, AuditDetail::Whole);
    page
}

/// A link to what is inside a `details` element opens it, so the address is there. In print, a header repeats the name.
fn release_row(audit: &Audit, details: &str) -> String {
    let (date, state) = (audit.time().map(day).unwrap_or_default(), audit.state());
    let verdict_tone = match &audit.assessment.decision {
        _ if state != AuditState::Verified => Tone::Plain,
        Some(decision) if exceptions::of(audit).is_some() && decision.body.verdict < Verdict::NoGo => Tone::Caution,
        Some(decision) if decision.is_routine() && decision.body.verdict == Verdict::NeedsPerson => Tone::Good,
        Some(decision) => decision.body.verdict.into(),
        None => Tone::Plain,
    };
    let verdict = release::outcome(&audit.assessment).map(|outcome| badge(verdict_tone, &outcome)).unwrap_or_default();
    let open = if state == AuditState::NotVerified { " open" } else { "" };
    let state = badge(release::state_tone(state), release::state_name(state));
    let (name, link) = (escape(&audit.name()), links::to_release(&audit.name()));
    format!(
        r#"<details class="release"{open}><summary><strong>{name}</strong><span>{date}</span><span>{verdict}</span>{state}</summary>
<div id="{name}"><div class="running"><div><div>Release {name}</div></div></div><div class="sheet"><div><div>
{details}<p class="address"><a href="{link}">Link to {name}</a></p></div></div></div></div></details>
"#
    )
}

fn of_deployments(audits: &[AuditedDeployment]) -> String {
    if audits.is_empty() {
        return String::new();
    }
    let mut page = Page::default();
    page.add(Block::Text(format!("{}. This is what the jobs recorded, newest first.", deployments::tally(audits))));
    page.add(deployments::rows(audits.iter().rev()));
    format!("<h2>Deployments</h2>\n{}", bounded(&page, "; `release-gate verify --all --env NAME` has all"))
}

fn bounded(page: &Page, how_to_see: &str) -> String {
    fit(BYTES_OF_TABLE, 1000, |shown| html::render(&page.cut_to(shown, how_to_see)))
}

fn between_releases(log: &Log) -> String {
    let mut records = Page::default();
    records.section("Records on commits that were not released", [log::table_of_unreleased(log)]);
    if records.blocks.is_empty() {
        return String::new();
    }
    let charts = fit(BYTES_OF_CHARTS, 200, |shown| trends::of_checks(log, shown));
    let table = bounded(&records, "; `release-gate log` has all");
    format!("<h2>Checks between releases</h2>\n{charts}<div id=\"{}\">{table}</div>\n", links::UNRELEASED)
}
