//! Chooses the figures that are charted, and the place of each release or check among them.

use std::collections::BTreeMap;

use super::chart::{ChartSlot, Marker, Measurement, Point, chart};
use super::links;
use crate::actions::audit::{Audit, AuditState};
use crate::actions::log::{Log, Logged};
use crate::gates::Summary;
use crate::kinds::metrics::summary::Figure;
use crate::percent::Share;
use crate::release::ProjectName;
use crate::repo::Id;
use crate::report::html::escape;
use crate::report::release::state_name;
use crate::versions::natural_order;
use crate::words::short;

const MOST_METRICS: usize = 24;

/// One release or check, with the figures that the charts take from it.
struct ChartSource<'a> {
    slot: ChartSlot,
    /// `None` unless it can be believed.
    summary: Option<&'a Summary>,
    pass_rate: Option<Share>,
}

/// The charts of each project, with its `most` highest releases.
pub(super) fn of_releases(audits: &[Audit], most: usize) -> String {
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    for audit in audits.iter().filter(|audit| audit.state() != AuditState::BeforeAdoption) {
        projects.entry(&audit.assessment.target.project).or_default().push(audit);
    }
    let charts_of = |audits: Vec<&Audit>| {
        let sources = release_sources(audits);
        let sources = &sources[sources.len().saturating_sub(most)..];
        chart_of("Pass rate", sources, |source| source.pass_rate.map(percent)) + &shared_charts(sources)
    };
    let charts = by_project(projects.into_iter().map(|(project, audits)| (project, charts_of(audits))));
    if charts.is_empty() {
        return charts;
    }
    format!(
        "<h2>Trends</h2>\n<p class=\"key\">● a release &nbsp; ◇ a hotfix, which is no part of the line &nbsp; \
         ✗ withdrawn or not verified, so no figure is drawn</p>\n{charts}"
    )
}

/// The charts of each project, with the decision that counts on each of its `most` last checked commits.
pub(super) fn of_checks(log: &Log, most: usize) -> String {
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    for logged in &log.commits {
        projects.entry(&logged.project).or_default().extend(check_source(logged, log));
    }
    let charts_of = |sources: &[ChartSource]| {
        let sources = &sources[sources.len().saturating_sub(most)..];
        let failing = |source: &ChartSource| Some(number(source.summary?.tests.as_ref()?.failed));
        chart_of("Failing tests, accepted ones included", sources, failing) + &shared_charts(sources)
    };
    let charts = by_project(projects.iter().map(|(&project, sources)| (project, charts_of(sources))));
    format!(
        "<p>The commits that were checked last, on any branch: at most {most}. These figures are signed, and were not \
         computed again.</p>\n{charts}"
    )
}

fn by_project<'p>(charts: impl Iterator<Item = (&'p ProjectName, String)>) -> String {
    let charts: Vec<_> = charts.filter(|(_, charts)| !charts.is_empty()).collect();
    let mut html = String::new();
    for (project, own) in &charts {
        if charts.len() > 1 {
            html += &format!("<h3>{}</h3>\n", escape(project.as_deref().unwrap_or("The main project")));
        }
        html += &format!("<div class=\"charts\">\n{own}</div>\n");
    }
    html
}

/// The releases in the order of their versions. The main line leads back from the highest, through the last release of
/// each.
fn release_sources(mut audits: Vec<&Audit>) -> Vec<ChartSource<'_>> {
    audits.sort_by_cached_key(|audit| natural_order(&audit.name()).0);
    let mut sources = Vec::new();
    // The commit of the last main-line release that was seen, and that of the one before it.
    let (mut newer, mut awaited) = (None, None::<Id>);
    while let Some(audit) = audits.pop() {
        let commit = audit.assessment.target.commit;
        let decision = audit.assessment.decision.as_ref().filter(|_| audit.state() == AuditState::Verified);
        let is_awaited = |other: &Audit| Some(other.assessment.target.commit) == awaited;
        let marker = match decision {
            None => Marker::Unverified(state_name(audit.state())),
            Some(_) if newer == Some(commit) => Marker::MainLine,
            Some(_) if !is_awaited(audit) && audits.iter().rev().any(|lower| is_awaited(lower)) => Marker::Hotfix,
            Some(decision) => {
                (newer, awaited) = (Some(commit), decision.body.last_release.as_ref().map(|last| last.commit));
                Marker::MainLine
            }
        };
        sources.push(ChartSource {
            slot: ChartSlot { name: audit.name(), link: links::to_release(&audit.name()), marker },
            summary: decision.map(|decision| &decision.body.summary),
            pass_rate: decision.and(audit.rerun.as_ref()).and_then(|rerun| rerun.particulars.pass_rate),
        });
    }
    sources.reverse();
    sources
}

fn check_source<'l>(logged: &'l Logged, log: &Log) -> Option<ChartSource<'l>> {
    let decision = logged.decisions.iter().find(|decision| Some(decision.id) == logged.ruling)?;
    let (name, link) = match logged.tags.first() {
        Some(tag) => (tag.clone(), links::to_release(tag)),
        None => (short(logged.commit), format!("#{}", links::UNRELEASED)),
    };
    let (slot, summary) = (ChartSlot { name, link, marker: Marker::MainLine }, Some(&decision.body.summary));
    log.period.has(decision.body.time).then_some(ChartSource { slot, summary, pass_rate: None })
}

/// The charts that both releases and checks have.
fn shared_charts(sources: &[ChartSource]) -> String {
    let of_summary = |title: &str, figure: &dyn Fn(&Summary) -> Option<Measurement>| {
        chart_of(title, sources, |source| figure(source.summary?))
    };
    let mut html = of_summary("Line coverage", &|summary| {
        let coverage = summary.coverage.as_ref()?;
        Share::of(coverage.lines_covered, coverage.lines_total).map(percent)
    });
    html += &of_summary("Open defects", &|summary| Some(number(summary.defects.as_ref()?.open_total)));
    html += &of_summary("Requirements verified", &|summary| {
        let counts = summary.requirements.as_ref()?;
        Share::of(counts.verified, counts.total).map(percent)
    });
    let newest = sources.iter().rev().filter_map(|source| source.summary).find(|summary| !summary.metrics.is_empty());
    for figure in newest.iter().flat_map(|summary| &summary.metrics).take(MOST_METRICS) {
        let is_it = |each: &&Figure| each.name() == figure.name() && each.unit == figure.unit;
        let value =
            |each: &Figure| Measurement { number: each.value, label: each.amount(), is_percent: each.unit == "%" };
        html += &of_summary(&figure.name(), &|summary| summary.metrics.iter().find(is_it).map(value));
    }
    html
}

fn chart_of(title: &str, sources: &[ChartSource], figure: impl Fn(&ChartSource) -> Option<Measurement>) -> String {
    let points: Vec<_> = sources.iter().map(|source| Point { slot: &source.slot, value: figure(source) }).collect();
    chart(title, &points)
}

fn percent(share: Share) -> Measurement {
    Measurement { number: share.as_percent(), label: format!("{share}%"), is_percent: true }
}

fn number(count: u64) -> Measurement {
    Measurement { number: count as f64, label: count.to_string(), is_percent: false }
}
