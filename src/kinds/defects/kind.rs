//! Defects, as a kind of evidence.

use std::collections::HashSet;

use super::facts::{Export, Facts};
use super::view::View;
use super::{csv, gates, keys, summary};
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
use crate::words::fold;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Defects;

impl Kind for Defects {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::DEFECTS];
    const TITLE: &str = "Defects";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Defects;
    type Content = Export;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<summary::Defects>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.to_vec()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        found.check_csv("defects", &keys.delimiter, &keys.encoding);
        for (column, values) in &keys.only {
            found.add_if(values.is_empty(), format!("defects.only.{column}"), "is empty; list the project's values");
        }
        for (index, accepted) in keys.accepted.iter().enumerate() {
            found.add_if(accepted.id.trim().is_empty(), format!("defects.accepted.{index}.id"), "is empty");
            found.check_waiver(&format!("defects.accepted.{index}"), accepted.waiver());
        }
        let mut severities = HashSet::new();
        for severity in keys.max_open.keys() {
            let key = format!("defects.maxOpen.{severity}");
            found.add_if(fold(severity) == "total", &key, "is not a severity; use `defects.maxOpenTotal`");
            found.add_if(!severities.insert(fold(severity)), &key, "is given twice, as letter case does not matter");
        }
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
        !keys.own.max_open.is_empty() || keys.own.max_open_total.is_some()
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::DEFECTS;
        (file.is(role) || file.has_no_role()).then_some(Claim { strength: Strength::LastResort, role })
    }

    fn read(keys: KindKeys<Self::Keys>, _: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| csv::read(source, keys.own, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, _: &mut Joining) -> Facts {
        let mut facts = Facts::default();
        for ReadReport { file, content, .. } in reports {
            facts.empty_exports.extend(content.is_only_header.then_some(file));
            facts.rows.extend(content.rows.into_iter().map(|row| row.in_file(file)));
        }
        facts
    }

    /// Only ids, severities and statuses were read.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View::new(keys, now, baseline, context.now)
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, _: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own)
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        view.notes()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}
