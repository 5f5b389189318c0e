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
use crate::evidence::{EvidenceKind, Tree};
use crate::kinds::kind::{Context, Joining, Keyed, Kind, Seen};
use crate::kinds::shared::baseline::Against;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Candidate, Claim, Input, Strength};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::direction::undo_if;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::Note;
use crate::kinds::shared::stored::Read;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Metrics;

impl Kind for Metrics {
    const ROLES: &[EvidenceKind] = &[EvidenceKind::METRICS];
    const TITLE: &str = "Metrics";
    const ASKS_IN_DOUBT: bool = true;

    type Keys = Vec<Metric>;
    type Content = Vec<read::Reading>;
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

    fn undo_tightenings(keys: &mut Self::Keys, before: Keyed<Self::Keys>) {
        undo_if(keeps_metrics(keys, before.own), keys, before.own);
    }

    fn more_patterns(_: Keyed<Self::Keys>, _: EvidenceKind) -> Direction {
        Direction::Neither
    }

    fn own_patterns(keys: &Self::Keys) -> Vec<String> {
        let files: BTreeSet<_> = keys.iter().map(|metric| metric.file.clone()).collect();
        files.into_iter().collect()
    }

    fn needs_baseline(keys: Keyed<Self::Keys>) -> bool {
        !keys.own.is_empty()
    }

    fn claims(keys: Keyed<Self::Keys>, file: &Candidate, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceKind::METRICS;
        if !sources_for(keys.own, file).is_empty() {
            return Some(Claim { strength: Strength::Named, role });
        }
        (file.is_surveyed() && read::recognise(file.start).is_some())
            .then_some(Claim { strength: Strength::Likely, role })
    }

    fn read(keys: Keyed<Self::Keys>, file: &Candidate, _: EvidenceKind, input: Input) -> Report<Self::Content> {
        let sources = if file.is_surveyed() { vec![Source::default()] } else { sources_for(keys.own, file) };
        input.read_bytes(|source, report| read::read(Stream::decoding(source, UTF_8), file.start, &sources, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: Keyed<Self::Keys>, reports: Vec<Read<Self::Content>>, joining: &mut Joining) -> Facts {
        let mut readings = Vec::new();
        for Read { file, content, .. } in reports {
            readings.extend(content.into_iter().map(|reading| (file, reading)));
        }
        Facts { measured: join::join(readings, joining.files, joining.tree) }
    }

    /// `join` has concealed the names already, because it needs the stored ones to make them unique.
    fn conceal(_: Keyed<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: Seen<'a, Facts>,
        baseline: Against<'a, Seen<'a, Facts>>,
        _: Context<'a>,
    ) -> View<'a> {
        View { keys, measured: &now.own.measured, baseline: baseline.map(|then| then.own.measured.as_slice()) }
    }

    fn checks<'k, 'v>(keys: Keyed<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(view: &Self::View<'_>) -> Vec<Note> {
        view.notes().into_iter().map(Note::from).collect()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}

/// The source of each metric that names the file.
fn sources_for(metrics: &[Metric], file: &Candidate) -> Vec<Source> {
    metrics.iter().filter(|metric| file.picked.patterns.contains(&metric.file)).map(Metric::source).collect()
}
