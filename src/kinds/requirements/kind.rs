//! Requirements, as a kind of evidence.

use super::facts::Facts;
use super::view::{BaselineFacts, View};
use super::{csv, gates, keys, link, summary};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::evidence::report::Report;
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceRole, Tree};
use crate::kinds::kind::{Joining, Kind, KindFacts, KindKeys, ViewContext};
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Claim, Input, Strength, UnclaimedFile};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::direction::{undo_if, undo_if_higher};
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;
use crate::percent::Percent;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Requirements;

impl Kind for Requirements {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::REQUIREMENTS];
    const TITLE: &str = "Requirements";
    const ASKS_IN_DOUBT: bool = true;

    type Keys = keys::Requirements;
    type Content = csv::Ids;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<summary::Requirements>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        found.check_csv("requirements", &keys.delimiter, &keys.encoding);
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        undo_if_higher(&mut keys.min_verified, &before.own.min_verified);
        undo_if(before.own.min_verified.is_none(), keys, before.own);
    }

    fn more_patterns(before: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::of_more(before.own.min_verified.is_some_and(|limit| limit < Percent::ALL))
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        keys.own.min_verified.is_some()
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::REQUIREMENTS;
        let is_named_so = file.has_no_role()
            && file.name.contains("requirement")
            && role.endings.iter().any(|ending| file.name.ends_with(ending));
        (file.is(role) || is_named_so).then_some(Claim { strength: Strength::Expected, role })
    }

    fn read(keys: KindKeys<Self::Keys>, _: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| csv::read(source, keys.own, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        let ids = reports.into_iter().flat_map(|read| read.content.0).collect();
        let (tests, manual) = (joining.tests, joining.manual);
        let (groups, labels) = (tests.groups.iter().chain(&manual.groups), tests.labels.iter().chain(&manual.labels));
        Facts { listed: link::link(ids, groups, labels, joining.tree) }
    }

    /// Tests are linked by their stored ids.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        _: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View {
            requirements: &now.own.listed,
            run: context.run,
            is_partial: !context.partial.is_empty(),
            baseline: baseline.map(|then| BaselineFacts { requirements: &then.own.listed, tests: then.tests }),
        }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        view.note().into_iter().map(AuditNote::from).collect()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}
