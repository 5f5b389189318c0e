//! The audit page: every release in one HTML file that loads nothing and runs no script.

mod chart;
mod links;
mod opening;
mod trends;

use super::audit::{self, Detail};
use super::html::{self, badge, escape};
use super::page::{Block, Page, Tone};
use super::{deployments, log, release};
use crate::actions::audit::{All, Audit, Request, State};
use crate::actions::deployed::Audited;
use crate::actions::log::Log;

/// The whole page.
pub fn render(all: &All, log: &Log, deployments: &[Audited], request: &Request) -> String {
    let name = release::project_title(all.name.as_ref(), &request.project);
    let title = name.map_or("Release audit".into(), |name| format!("{name}: release audit"));
    let mut body = format!("<h1>{}</h1>\n", escape(&title));
    body += &opening::render(all, request);
    body += &trends::of_releases(&all.audits);
    if !all.audits.is_empty() {
        body += "<h2>Releases, newest first</h2>\n";
        body.extend(all.audits.iter().rev().map(release_details));
    }
    body += &of_deployments(deployments);
    body += &between_releases(log);
    html::document(&title, &body)
}

/// A link to what is inside a `details` element opens it, so the address is there.
fn release_details(audit: &Audit) -> String {
    let date = audit.time().map(|time| time.strftime("%Y-%m-%d").to_string()).unwrap_or_default();
    let state = audit.state();
    let verdict_tone = match &audit.assessment.decision {
        Some(decision) if state == State::Verified => decision.body.verdict.into(),
        _ => Tone::Plain,
    };
    let verdict = release::outcome(&audit.assessment).map(|outcome| badge(verdict_tone, &outcome)).unwrap_or_default();
    let open = if state == State::NotVerified { " open" } else { "" };
    let state = badge(release::state_tone(state), release::state_name(state));
    let mut details = Page::default();
    audit::add_details(&mut details, audit, Detail::ALL);
    let (name, link, details) = (escape(&audit.name()), links::to_release(&audit.name()), html::render(&details));
    format!(
        r#"<details class="release"{open}><summary><strong>{name}</strong><span>{date}</span><span>{verdict}</span>{state}</summary>
<div id="{name}">
{details}<p class="address"><a href="{link}">Link to {name}</a></p></div></details>
"#
    )
}

fn of_deployments(audits: &[Audited]) -> String {
    const MOST: usize = 1000;
    if audits.is_empty() {
        return String::new();
    }
    let mut page = Page::default();
    page.add(Block::Text(format!("{}. This is what the jobs recorded, newest first.", deployments::tally(audits))));
    page.add(deployments::rows(audits.iter().rev().take(MOST)));
    if audits.len() > MOST {
        page.add(Block::Text("For the older ones, run `release-gate verify --all --env NAME`.".into()));
    }
    format!("<h2>Deployments</h2>\n{}", html::render(&page))
}

fn between_releases(log: &Log) -> String {
    let mut records = Page::default();
    records.section("Records on commits that were not released", [log::table_of_unreleased(log)]);
    if records.blocks.is_empty() {
        return String::new();
    }
    let (charts, table) = (trends::of_checks(log), html::render(&records));
    format!("<h2>Checks between releases</h2>\n{charts}<div id=\"{}\">{table}</div>\n", links::UNRELEASED)
}
