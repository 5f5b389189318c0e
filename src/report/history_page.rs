//! The audit report: every release on one HTML page.

use super::audit::{self, Detail};
use super::charts::{Point, chart};
use super::html::{self, badge, escape};
use super::page::{Page, Tone};
use super::{log, release};
use crate::actions::audit::{Audit, State};
use crate::actions::log::Log;
use crate::gates::Summary;
use crate::kinds::metrics::summary::Figure;
use crate::percent::Share;
use crate::words::short;

const MOST_METRICS: usize = 24;

fn charts(audits: &[&Audit]) -> String {
    let percent = |share: Option<Share>| share.map(|share| (share.as_percent(), format!("{share}%")));
    let series = |figure: &dyn Fn(&Summary) -> Option<(f64, String)>| -> Vec<_> {
        let point = |audit: &&Audit| {
            figure(&audit.assessment.decision.as_ref()?.body.summary).map(|(value, label)| Point {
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
    let mut further = String::new();
    let requirements = series(&|summary| {
        percent(summary.requirements.as_ref().and_then(|counts| Share::of(counts.verified, counts.total)))
    });
    if requirements.iter().any(Option::is_some) {
        further += &chart("Requirements verified", "%", &requirements);
    }
    let mut summaries = audits.iter().rev().filter_map(|audit| Some(&audit.assessment.decision.as_ref()?.body.summary));
    let newest = summaries.find(|summary| !summary.metrics.is_empty());
    for figure in newest.iter().flat_map(|summary| &summary.metrics).take(MOST_METRICS) {
        let is_it = |each: &&Figure| each.name() == figure.name() && each.unit == figure.unit;
        let points = series(&|summary| summary.metrics.iter().find(is_it).map(|each| (each.value, each.amount())));
        further += &chart(&figure.name(), if figure.unit == "%" { "%" } else { "" }, &points);
    }
    format!(
        "<div class=\"charts\">\n{}{}{}{further}</div>\n",
        chart("Pass rate", "%", &pass_rate),
        chart("Line coverage", "%", &coverage),
        chart("Open defects", "", &defects)
    )
}

fn details(audit: &Audit) -> String {
    let record = audit.assessment.decision.as_ref().map(|decision| &decision.body);
    let date = record.map(|record| record.time.strftime("%Y-%m-%d").to_string()).unwrap_or_default();
    let verdict_tone = record.map_or(Tone::Bad, |record| record.verdict.into());
    let verdict = release::outcome(&audit.assessment).map(|outcome| badge(verdict_tone, &outcome));
    let (tone, state) = (release::state_tone(audit.state()), release::state_name(audit.state()));
    let is_open = ![State::Verified, State::BeforeAdoption].contains(&audit.state());
    let mut details = Page::default();
    audit::add_details(&mut details, audit, Detail::ALL);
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
    let adopted: Vec<_> = audits.iter().filter(|audit| audit.assessment.terms.is_some()).collect();
    let newest = adopted.last().map(|audit| &audit.assessment);
    let name = newest.and_then(|newest| newest.entry.settings.valid_criteria(&None)?.criteria.name.clone());
    let title = name.map_or("Release audit".into(), |name| format!("{name}: release audit"));
    let (tone, tally) = audit::tally(audits);
    let root = newest
        .and_then(|newest| newest.terms.as_ref())
        .map(|terms| format!(" Trust starts at commit <code>{}</code>.", short(terms.root)))
        .unwrap_or_default();
    let mut body = format!(
        "<h1>{}</h1>\n<p>{}.{root} To repeat this audit, run <code>release-gate verify --all</code> in a clone.</p>\n",
        escape(&title),
        badge(tone, &tally)
    );
    body.extend(audit::period_note(log.period).map(|note| format!("<p>{}</p>\n", escape(&note))));
    let projects: std::collections::BTreeSet<_> =
        adopted.iter().map(|audit| &audit.assessment.target.project).collect();
    for project in &projects {
        if projects.len() > 1 {
            body += &format!("<h2>{}</h2>\n", escape(project.as_deref().unwrap_or("The main project")));
        }
        let own: Vec<_> =
            adopted.iter().copied().filter(|audit| audit.assessment.target.project == **project).collect();
        body += &charts(&own);
    }
    body += "<h2>Releases, newest first</h2>\n";
    body.extend(audits.iter().rev().map(details));
    let mut unreleased = Page::default();
    let table = log::table(log.commits.iter().filter(|logged| logged.tags.is_empty()), log.period);
    unreleased.section("Records on commits that were not released", [table]);
    html::document(&title, &(body + &html::render(&unreleased)))
}
