//! What a kind of evidence must say of itself. Nothing has a default, so the compiler asks for all of it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::shared::baseline::{BaselineKeys, InBaseline};
use super::shared::changes::{Changes, Need};
use super::shared::check::Check;
use super::shared::claim::{Claim, Input, UnclaimedFile};
use super::shared::declaration::Declaration;
use super::shared::direction::Direction;
use super::shared::keys::HeadlineFigures;
use super::shared::mistakes::Mistakes;
use super::shared::note::AuditNote;
use super::shared::stored::{ReadReport, Stored};
use super::tests::facts::EarlierRun;
use super::tests::join::ScanSummary;
use super::tests::keys::Risk;
use super::tests::run::{ReportedTests, Run};
use crate::digest::Digest;
use crate::evidence::facts::{Absent, EvidenceFile, Files};
use crate::evidence::report::{Content, Report};
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceRole, Tree};
use crate::repo::Change;

/// One kind of evidence, from its keys in the criteria to its figures in a report.
pub trait Kind {
    /// The roles that its files can play.
    const ROLES: &[EvidenceRole];
    /// The heading under which reports show its figures.
    const TITLE: &str;
    /// Whether some of its gates set `Gate::is_doubt`, and so may ask for a person where they would otherwise block.
    const ASKS_IN_DOUBT: bool;

    /// Its section of the criteria.
    type Keys: 'static;
    /// What is taken from one file.
    type Content: Content + Send;
    /// What is stored of all its files.
    type Facts: Stored + 'static;
    /// All that its gates may look at.
    type View<'a>;
    /// Its headline figures, which are signed.
    type Summary: HeadlineFigures;

    /// Lists every gate of this kind, whether or not the criteria state it.
    fn gates() -> Vec<&'static Declaration>;

    /// Finds the mistakes that the schema cannot express.
    fn validate(keys: &Self::Keys, found: &mut Mistakes);

    /// Puts back each key that is provably no looser than before. Whatever still differs takes a person.
    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>);

    /// What one more pattern under `inputs` does to a release.
    fn more_patterns(before: KindKeys<Self::Keys>, role: EvidenceRole) -> Direction;

    /// Lists the file patterns in its own section of the criteria. Only a role with `Patterns::Own` has any.
    fn own_patterns(keys: &Self::Keys) -> Vec<String>;

    /// Whether a gate or a note compares with the baseline.
    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool;

    /// Says how sure it is that the file is of this kind, or `None` if it is not. `root` is given for XML.
    fn claims(keys: KindKeys<Self::Keys>, file: &UnclaimedFile, root: Option<&Element>) -> Option<Claim>;

    /// Reads a file that it has claimed. What is wrong becomes the report's problem.
    fn read(
        keys: KindKeys<Self::Keys>,
        file: &UnclaimedFile,
        role: EvidenceRole,
        input: Input,
    ) -> Report<Self::Content>;

    /// Whether the file explains why a wrapped command failed. `None` if it says nothing of that.
    fn explains_failure(keys: &Self::Keys, file: &EvidenceFile, content: &Self::Content) -> Option<bool>;

    /// Puts its files together.
    fn join(keys: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Self::Facts;

    /// Takes out what may not be stored, once every kind has joined.
    fn conceal(keys: KindKeys<Self::Keys>, facts: &mut Self::Facts, tree: &Tree);

    /// Chooses what its gates see.
    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Self::Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Self::Facts>>,
        context: ViewContext<'a>,
    ) -> Self::View<'a>;

    /// The gates that the criteria state, or that these files bring with them.
    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, files: &Files) -> Vec<Check<'k, Self::View<'v>>>;

    /// What was accepted, set aside or dropped. Audits show it too.
    fn notes(view: &Self::View<'_>) -> Vec<AuditNote>;

    /// Gives its headline figures, which are absent if nothing of this kind was read.
    fn summary(view: &Self::View<'_>) -> Self::Summary;
}

/// A kind's own section, with the keys that several kinds read.
pub struct KindKeys<'a, K> {
    pub own: &'a K,
    pub shared: SharedKeys<'a>,
}

/// The keys of the criteria that belong to no one section.
#[derive(Clone, Copy)]
pub struct SharedKeys<'a> {
    pub name: Option<&'a str>,
    /// The file patterns under `inputs`, by role. Empty lists are left out.
    pub inputs: &'a BTreeMap<String, Vec<String>>,
    pub baseline: &'a BaselineKeys,
    pub risks: &'a [Risk],
}

/// What a kind may use, and add to, while it joins its files.
pub struct Joining<'a> {
    pub files: &'a mut Files,
    pub absent: &'a mut [Absent],
    pub notes: &'a mut Vec<String>,
    pub tree: &'a Tree<'a>,
    /// The files of every kind that may explain why a command failed.
    pub scans: &'a [ScanSummary],
    /// The tests, with their names not yet concealed. They are joined before every other kind.
    pub tests: &'a super::tests::facts::Facts,
    /// The manual tests, which are joined before the requirements.
    pub manual: &'a super::manual::facts::Facts,
}

/// A kind's facts in one decision: this one, or the baseline.
pub struct KindFacts<'a, F> {
    pub own: &'a F,
    pub files: &'a Files,
    pub tests: ReportedTests<'a>,
}

/// What is known of a check besides its facts.
pub struct ViewContext<'a> {
    pub now: Timestamp,
    pub changes: &'a Changes,
    /// The changed files that belong to the project.
    pub own_changes: &'a [&'a Change],
    /// Whether a path is one of this program's own files.
    pub is_setting: fn(&str) -> bool,
    pub run: &'a Run<'a>,
    /// The test runs of earlier decisions, nearest first.
    pub earlier_runs: &'a [EarlierRun],
    /// Whether each risk applies.
    pub risks: &'a [Need],
    /// The VEX statements that are to count for nothing.
    pub ignored_statements: &'a BTreeSet<Digest>,
    /// The kind's roles that have a missing or broken file.
    pub partial: Vec<EvidenceRole>,
}
