//! Test results, as a kind of evidence.

use super::facts::Facts;
use super::view::{GivenHistory, View};
use super::{conceal, formats, gates, join, keys, report, summary};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::evidence::report::Report;
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceRole, Tree};
use crate::kinds::kind::{Joining, Kind, KindFacts, KindKeys, ViewContext};
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Claim, Input, UnclaimedFile};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;

/// Stands for test results in the list of kinds.
pub struct Tests;

impl Kind for Tests {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::JUNIT, EvidenceRole::HISTORY];
    const TITLE: &str = "Tests";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Tests;
    type Content = report::TestResults;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<summary::Tests>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        for (index, accepted) in keys.accepted.iter().enumerate() {
            let key = format!("tests.accepted.{index}");
            found.add_if(accepted.test.trim().is_empty(), format!("{key}.test"), "is empty");
            found.add_if(
                accepted.job.as_ref().is_some_and(|job| job.trim().is_empty()),
                format!("{key}.job"),
                "is empty",
            );
            found.check_waiver(&key, accepted.waiver());
        }
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        keys.undo_tightenings(before.own);
    }

    fn more_patterns(before: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::of_more(before.own.can_be_diluted() || before.shared.risks.iter().any(keys::Risk::can_be_diluted))
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        let against = keys.shared.baseline;
        against.max_new_failures.is_some() || against.max_new_skips.is_some() || against.max_missing_share.is_some()
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, root: Option<&Element>) -> Option<Claim> {
        Claim::by_mark(formats::ALL, EvidenceRole::JUNIT, file, root)
    }

    fn read(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_by_mark(formats::ALL, file)
    }

    /// `join` holds commands against test reports itself, run by run.
    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        join::join(reports, joining.scans, joining.files)
    }

    fn conceal(keys: KindKeys<Self::Keys>, facts: &mut Facts, tree: &Tree) {
        let patterns: Vec<_> = keys::patterns(keys.own, keys.shared.risks).collect();
        conceal::conceal(facts, &tree.paths, &patterns);
    }

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View {
            keys,
            files: now.files,
            run: context.run,
            history: GivenHistory {
                runs: &now.own.history,
                is_partial: context.partial.contains(&EvidenceRole::HISTORY),
            },
            earlier_runs: context.earlier_runs,
            baseline: baseline.map(|then| then.tests),
            risks: context.risks.iter().map(|need| (need.name.as_str(), need)).collect(),
            now: context.now,
        }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own, keys.shared.risks, keys.shared.baseline)
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        gates::accepted_failures(view)
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}
