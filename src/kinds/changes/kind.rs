//! Reviews and tickets, as a kind of evidence.

use super::facts::Facts;
use super::gates::{self, View};
use super::{export, join, keys};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::evidence::report::Report;
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceKind, Tree};
use crate::kinds::kind::{Context, Joining, Keyed, Kind, Seen};
use crate::kinds::shared::baseline::Against;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Candidate, Claim, Input, Strength};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::Note;
use crate::kinds::shared::stored::Read;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Changes;

impl Kind for Changes {
    const ROLES: &[EvidenceKind] = &[EvidenceKind::REVIEWS];
    const TITLE: &str = "Commits";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Changes;
    type Content = export::Export;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<gates::Commits>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        keys.validate(found);
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: Keyed<Self::Keys>) {
        keys.undo_tightenings(before.own);
    }

    /// One more export can vouch for one more commit.
    fn more_patterns(before: Keyed<Self::Keys>, _: EvidenceKind) -> Direction {
        Direction::of_more(before.own.has_gates())
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(_: Keyed<Self::Keys>) -> bool {
        false
    }

    fn claims(_: Keyed<Self::Keys>, file: &Candidate, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceKind::REVIEWS;
        let is_named_so = ["review", "pull", "merge", "prs"].iter().any(|word| file.name.contains(word))
            && file.start.starts_with('[');
        let is_marked = ["\"mergeCommit\"", "\"merge_commit_sha\""].iter().any(|mark| file.start.contains(mark));
        (file.is(role) || (file.is_surveyed() && (is_named_so || is_marked)))
            .then_some(Claim { strength: Strength::Likely, role })
    }

    fn read(_: Keyed<Self::Keys>, _: &Candidate, _: EvidenceKind, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| export::read(source, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(keys: Keyed<Self::Keys>, reports: Vec<Read<Self::Content>>, joining: &mut Joining) -> Facts {
        let export: Vec<_> = reports.into_iter().flat_map(|read| read.content.0).collect();
        join::join(keys.own, &export, joining.tree.past)
    }

    /// Only numbers, logins and tickets were kept.
    fn conceal(_: Keyed<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        _: &'a Self::Keys,
        now: Seen<'a, Facts>,
        _: Against<'a, Seen<'a, Facts>>,
        context: Context<'a>,
    ) -> View<'a> {
        View { facts: now.own, is_partial: !context.partial.is_empty() }
    }

    fn checks<'k, 'v>(keys: Keyed<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(_: &Self::View<'_>) -> Vec<Note> {
        Vec::new()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        gates::summary(view)
    }
}
