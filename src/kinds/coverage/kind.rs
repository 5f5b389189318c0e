//! Coverage, as a kind of evidence.

use super::facts::Facts;
use super::view::View;
use super::{formats, gates, keys, merge, report, summary};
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
use crate::kinds::shared::direction::undo_if;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;

/// Stands for coverage in the list of kinds.
pub struct Coverage;

impl Kind for Coverage {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::COVERAGE];
    const TITLE: &str = "Coverage";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Coverage;
    type Content = report::CoverageRecords;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<summary::Coverage>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        found.check_patterns("coverage.exclude", &keys.exclude);
        found.check_patterns("coverage.changedFiles.include", &keys.changed_files.include);
        found.check_patterns("coverage.changedFiles.ignore", &keys.changed_files.ignore);
        found.check_patterns("coverage.changedLines.include", &keys.changed_lines.include);
        found.check_patterns("coverage.changedLines.ignore", &keys.changed_lines.ignore);
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        keys.undo_tightenings(before.own);
        undo_if(!is_limited(&before), keys, before.own);
    }

    fn more_patterns(before: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::of_more(is_limited(&before))
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        keys.shared.baseline.max_coverage_drop.is_some() || keys.own.changed_lines.max_unmeasured_files.is_some()
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, root: Option<&Element>) -> Option<Claim> {
        Claim::by_mark(formats::ALL, EvidenceRole::COVERAGE, file, root)
    }

    fn read(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_by_mark(formats::ALL, file)
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(keys: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        merge::merge(reports, joining.files, joining.tree, &keys.own.paths, joining.notes)
    }

    /// There is nothing left to conceal, because paths lose a machine's folders as they are mapped.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View {
            keys,
            files: now.files,
            covered: &now.own.covered,
            baseline: baseline.map(|then| then.own.covered.as_slice()),
            changes: context.changes,
            own_changes: context.own_changes,
            is_setting: context.is_setting,
        }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own, keys.shared.baseline)
    }

    fn notes(_: &Self::View<'_>) -> Vec<AuditNote> {
        Vec::new()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}

/// Whether the criteria state any gate on coverage, the one against the baseline included.
fn is_limited(keys: &KindKeys<keys::Coverage>) -> bool {
    keys.own.has_limits() || keys.shared.baseline.max_coverage_drop.is_some()
}
