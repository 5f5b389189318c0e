//! Packages, as a kind of evidence.

use std::cell::OnceCell;

use super::facts::{Facts, Sbom};
use super::gates::{self, View};
use super::{keys, read};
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
pub struct Packages;

impl Kind for Packages {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::SBOM];
    const TITLE: &str = "Packages";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Packages;
    type Content = Sbom;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<gates::PackageCounts>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        keys.validate(found);
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        keys.undo_tightenings(before.own);
    }

    fn more_patterns(_: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        Direction::Stricter
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        !keys.own.allowed_licenses.is_empty() || !keys.own.denied.is_empty()
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::SBOM;
        let is_marked = ["\"bomFormat\"", "\"spdxVersion\""].iter().any(|mark| file.start.contains(mark));
        (file.is(role) || (file.has_no_role() && is_marked)).then_some(Claim { strength: Strength::Likely, role })
    }

    fn read(_: KindKeys<Self::Keys>, _: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| read::read(source, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, _: &mut Joining) -> Facts {
        let mut listed: Vec<_> = reports.into_iter().flat_map(|read| read.content.packages).collect();
        // One list may know the licence that another does not.
        listed.sort_by(|one, other| one.url.cmp(&other.url).then(other.licence.cmp(&one.licence)));
        listed.dedup_by(|later, kept| later == kept || (later.url == kept.url && later.licence.is_none()));
        Facts { listed }
    }

    /// Only URLs and licences were kept, and nothing in them that could be a path.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        let was_read = now.files.read_as(EvidenceRole::SBOM).any(|file| file.problem.is_none());
        View {
            keys,
            packages: &now.own.listed,
            was_read,
            baseline: baseline.map(|then| &then.own.listed[..]),
            now: context.now,
            parsed: OnceCell::new(),
        }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        view.notes()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        gates::summary(view)
    }
}
