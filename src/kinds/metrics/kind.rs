//! Metrics, as a kind of evidence.

use std::collections::BTreeSet;

use encoding_rs::UTF_8;

use super::facts::Facts;
use super::gates::{self, View};
use super::keys::{Metric, Source};
use super::stricter::keeps_metrics;
use super::{join, read, summary};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceRole, Tree};
use crate::kinds::kind::{Joining, Kind, KindFacts, KindKeys, ViewContext};
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Claim, Input, Strength, UnclaimedFile};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::direction::undo_if;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Metrics;

impl Kind for Metrics {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::METRICS];
    const TITLE: &str = "Metrics";
    const ASKS_IN_DOUBT: bool = true;

    type Keys = Vec<Metric>;
    type Content = Vec<read::MetricReading>;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Vec<summary::Figure>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        found.check_ids("metrics", "metric", keys.iter().map(|metric| &metric.id));
        for (index, metric) in keys.iter().enumerate() {
            found.check_pattern(&format!("metrics.{index}.file"), &metric.file);
            for (field, cause) in metric.mistakes() {
                found.add_if(true, format!("metrics.{index}{field}"), cause);
            }
        }
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        undo_if(keeps_metrics(keys, before.own), keys, before.own);
    }

    fn more_patterns(_: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::Neither
    }

    fn own_patterns(keys: &Self::Keys) -> Vec<String> {
        let files: BTreeSet<_> = keys.iter().map(|metric| metric.file.clone()).collect();
        files.into_iter().collect()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        !keys.own.is_empty()
    }

    fn claims(keys: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::METRICS;
        if !sources_for(keys.own, file).is_empty() {
            return Some(Claim { strength: Strength::Named, role });
        }
        (file.has_no_role() && read::recognise(file.start).is_some())
            .then_some(Claim { strength: Strength::Likely, role })
    }

    fn read(keys: KindKeys<Self::Keys>, file: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        let sources = if file.has_no_role() { vec![Source::default()] } else { sources_for(keys.own, file) };
        input.read_bytes(|source, report| read::read(Stream::decoding(source, UTF_8), file.start, &sources, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        let mut readings = Vec::new();
        for ReadReport { file, content, .. } in reports {
            readings.extend(content.into_iter().map(|reading| (file, reading)));
        }
        Facts { measured: join::join(readings, joining.files, joining.tree) }
    }

    /// `join` has concealed the names already, because it needs the stored ones to make them unique.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        _: ViewContext<'a>,
    ) -> View<'a> {
        View { keys, measured: &now.own.measured, baseline: baseline.map(|then| then.own.measured.as_slice()) }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        view.notes().into_iter().map(AuditNote::from).collect()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}

/// The source of each metric that names the file.
fn sources_for(metrics: &[Metric], file: &UnclaimedFile) -> Vec<Source> {
    metrics.iter().filter(|metric| file.picked.patterns.contains(&metric.file)).map(Metric::source).collect()
}
