//! Manual tests, as a kind of evidence.

use super::facts::Facts;
use super::gates::{self, View};
use super::{join, keys, sheet};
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
use crate::kinds::shared::direction::{undo_if_fewer_words, undo_if_higher};
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;
use crate::percent::Percent;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Manual;

impl Kind for Manual {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::MANUAL];
    const TITLE: &str = "Manual tests";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Manual;
    type Content = sheet::ManualResults;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<gates::ManualTests>;

    fn gates() -> Vec<&'static Declaration> {
        vec![&gates::MANUAL_TESTS]
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        found.check_csv("manual", &keys.delimiter, &keys.encoding);
        for (index, word) in keys.pass_words.iter().flatten().enumerate() {
            found.add_if(
                word.trim().is_empty(),
                format!("manual.passWords.{index}"),
                "is empty, and an empty result is no pass",
            );
        }
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        undo_if_higher(&mut keys.min_pass_rate, &before.own.min_pass_rate);
        undo_if_fewer_words(&mut keys.pass_words, &before.own.pass_words, keys::PASS_WORDS);
    }

    /// A manual test can also stand in for an automatic one, in a risk or a requirement.
    fn more_patterns(before: KindKeys<Self::Keys>, _: EvidenceRole) -> Direction {
        let can_stand_in =
            !before.shared.risks.is_empty() || before.shared.inputs.contains_key(EvidenceRole::REQUIREMENTS.name);
        Direction::of_more(can_stand_in || before.own.min_pass_rate.is_some_and(|limit| limit < Percent::ALL))
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(_: KindKeys<Self::Keys>) -> bool {
        false
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        let role = EvidenceRole::MANUAL;
        let is_named_so = ["manual", "uat", "checklist", "test"].iter().any(|word| file.name.contains(word));
        let is_table = role.endings.iter().any(|ending| file.name.ends_with(ending));
        (file.is(role) || (file.has_no_role() && is_named_so && is_table))
            .then_some(Claim { strength: Strength::Expected, role })
    }

    fn read(keys: KindKeys<Self::Keys>, _: &UnclaimedFile, _: EvidenceRole, input: Input) -> Report<Self::Content> {
        input.read_bytes(|source, report| sheet::read(source, keys.own, report))
    }

    fn explains_failure(_: &Self::Keys, _: &EvidenceFile, _: &Self::Content) -> Option<bool> {
        None
    }

    fn join(_: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        join::join(reports, joining.files, joining.tree)
    }

    /// The ids were concealed as they were joined.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        _: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        _: InBaseline<'a, KindFacts<'a, Facts>>,
        _: ViewContext<'a>,
    ) -> View<'a> {
        View { facts: now.own, files: now.files }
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
