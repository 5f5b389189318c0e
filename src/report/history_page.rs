//! The audit report: every release on one HTML page.

use super::charts::{Point, chart};
use super::html::{self, badge, escape};
use super::{Block, Page, Tone, audit, listings};
use crate::criteria::Share;
use crate::gates::Summary;
use crate::release::audit::Audit;
use crate::release::log::Log;
use crate::words::short;

fn charts(audits: &[&Audit]) -> String {
    let percent = |share: Option<Share>| share.map(|share| (share.as_percent(), format!("{share}%")));
    let series = |figure: &dyn Fn(&Summary) -> Option<(f64, String)>| -> Vec<_> {
        let point = |audit: &&Audit| {
            figure(&audit.decided()?.record.body.summary).map(|(value, label)| Point {
                release: audit.name(),
                value,
                label,
            })
        };
        audits.iter().map(point).collect()
    };
    let pass_rate = series(&|summary| {
        percent(
            summary.tests.as_ref().and_then(|tests| Share::of(tests.passed, tests.passed.saturating_add(tests.failed))),
        )
    });
    let coverage = series(&|summary| {
        percent(summary.coverage.as_ref().and_then(|coverage| Share::of(coverage.lines_covered, coverage.lines_total)))
    });
    let defects = series(&|summary| {
        summary.defects.as_ref().map(|defects| (defects.open_total as f64, defects.open_total.to_string()))
    });
    format!(
        "<div class=\"charts\">\n{}{}{}</div>\n",
        chart("Pass rate", "%", &pass_rate),
        chart("Line coverage", "%", &coverage),
        chart("Open defects", "", &defects)
    )
}

fn release(audit: &Audit, is_open: bool) -> String {
    let record = audit.decided().map(|decided| &decided.record.body);
    let date = record.map(|record| record.time.strftime("%Y-%m-%d").to_string()).unwrap_or_default();
    let verdict = audit
        .standing
        .as_ref()
        .map(|standing| badge(record.map_or(Tone::Bad, |record| record.verdict.into()), &standing.verdict_in_words()));
    let (tone, state) = audit::state(audit);
    let mut details = Page::default();
    audit::add_details(&mut details, audit, usize::MAX);
    format!(
        "<details class=\"release\"{}><summary><strong>{}</strong><span>{date}</span><span>{}</span>{}</summary>\n{}</\
         details>\n",
        if is_open { " open" } else { "" },
        escape(&audit.name()),
        verdict.unwrap_or_default(),
        badge(tone, state),
        html::render(&details)
    )
}

/// `audits` are oldest first.
pub fn render(audits: &[Audit], log: &Log) -> String {
    let standings = || audits.iter().filter_map(|audit| audit.standing.as_deref());
    let name = standings().next_back().and_then(|standing| standing.own.valid_criteria(&None)?.criteria.name.clone());
    let title = name.map_or("Release audit".into(), |name| format!("{name}: release audit"));
    let (tone, tally) = audit::tally(audits);
    let root = standings()
        .next_back()
        .map(|standing| format!(" Trust starts at commit <code>{}</code>.", short(standing.terms.root)))
        .unwrap_or_default();
    let mut body = format!(
        "<h1>{}</h1>\n<p>{}.{root} To repeat this audit, run <code>release-gate verify --all</code> in a clone.</p>\n",
        escape(&title),
        badge(tone, &tally)
    );
    let projects: std::collections::BTreeSet<_> = standings().map(|standing| &standing.project).collect();
    for project in &projects {
        if projects.len() > 1 {
            body += &format!("<h2>{}</h2>\n", escape(project.as_deref().unwrap_or("The main project")));
        }
        body += &charts(
            &audits
                .iter()
                .filter(|audit| audit.standing.as_ref().is_some_and(|standing| standing.project == **project))
                .collect::<Vec<_>>(),
        );
    }
    body += "<h2>Releases, newest first</h2>\n";
    body.extend(audits.iter().rev().map(|audit| release(audit, !audit.problems.is_empty())));
    let mut unreleased = Page::default();
    let rows = listings::log_rows(log.commits.iter().filter(|(_, tags)| tags.is_empty()));
    unreleased.section("Records on commits that were not released", [Block::Table(listings::LOG_COLUMNS, rows)]);
    html::document(&title, &(body + &html::render(&unreleased)))
}
