//! Reviews and tickets, as a kind of evidence.

use super::facts::Facts;
use super::gates::{self, View};
use super::{export, join, keys};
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
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Changes;

impl Kind for Changes {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::REVIEWS];
    const TITLE: &str = "Commits";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Changes;
    type Content = export::ReviewsExport;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<gates::Commits>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        keys.validate(found);
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        keys.undo_tightenings(before.own);
    }

    /// One more export can vouch for one more commit.
    fn more_patterns(before: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::of_more(before.own.has_gates())
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(_: KindKeys<Self::Keys>) -> bool {
        false
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::REVIEWS;
        let is_named_so = ["review", "pull", "merge", "prs"].iter().any(|word| file.name.contains(word))
            && file.start.starts_with('[');
        let is_marked = ["\"mergeCommit\"", "\"merge_commit_sha\""].iter().any(|mark| file.start.contains(mark));
        (file.is(role) || (file.has_no_role() && (is_named_so || is_marked)))
            .then_some(Claim { strength: Strength::Likely, role })
    }

    fn read(_: KindKeys<Self::Keys>, _: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| export::read(source, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(keys: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        let export: Vec<_> = reports.into_iter().flat_map(|read| read.content.0).collect();
        join::join(keys.own, &export, joining.tree.past)
    }

    /// Only numbers, logins and tickets were kept.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        _: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        _: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View { facts: now.own, is_partial: !context.partial.is_empty() }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(_: &Self::View<'_>) -> Vec<AuditNote> {
        Vec::new()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        gates::summary(view)
    }
}
