//! What one gate found, and what that does to the verdict.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declaration::{Effect, GateId};
use crate::evidence::EvidenceRole;
use crate::evidence::facts::EvidenceFile;
use crate::percent::{Percent, Share};

/// Best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Go,
    GoWithConditions,
    NeedsPerson,
    NoGo,
}

impl Verdict {
    /// The word that is stored and printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Go => "go",
            Self::GoWithConditions => "go-with-conditions",
            Self::NeedsPerson => "needs-person",
            Self::NoGo => "no-go",
        }
    }
}

/// Whether a gate's requirement holds, or could not be checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Met,
    NotMet,
    NotChecked,
}

impl Status {
    /// The words that people read. The stored form has hyphens.
    pub fn words(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::NotMet => "not met",
            Self::NotChecked => "not checked",
        }
    }
}

/// The part of a gate's result that is signed, and that a replay must reproduce.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub id: GateId,
    pub status: Status,
    /// What it does to the verdict when it is not met.
    pub effect: Effect,
    pub requirement: String,
    pub found: String,
}

impl Figures {
    /// What this gate alone would give. With `strict`, one that was not checked is a no-go unless it is off.
    pub fn verdict(&self, strict: bool) -> Verdict {
        match (self.status, self.effect) {
            (Status::Met, _) | (_, Effect::Off) => Verdict::Go,
            (Status::NotChecked, _) if strict => Verdict::NoGo,
            (_, Effect::Note) => Verdict::Go,
            (_, Effect::Condition) => Verdict::GoWithConditions,
            (Status::NotMet, Effect::Block) => Verdict::NoGo,
            (_, Effect::Block | Effect::NeedsPerson) => Verdict::NeedsPerson,
        }
    }
}

/// One thing behind a gate's result, and where it was read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Item {
    pub text: String,
    /// The evidence file, and the line in it.
    pub origin: Option<(String, Option<u64>)>,
    /// The source file and the lines that it is about.
    pub subject: Option<(String, Option<(u64, u64)>)>,
}

impl Item {
    /// An item that was read at `path` and `line`, which are in the report and not in the source.
    pub fn at(text: impl Into<String>, path: &str, line: Option<u64>) -> Self {
        Self { text: text.into(), origin: Some((path.to_owned(), line)), subject: None }
    }

    /// An item on a whole evidence file, whose text starts with the file's path.
    pub fn about(file: &EvidenceFile, text: impl std::fmt::Display) -> Self {
        Self::at(format!("{}: {text}", file.shown_path()), file.shown_path(), None)
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// One gate's result: the signed figures, and what explains them.
#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    pub figures: Figures,
    /// The cause and the next step.
    pub why: String,
    pub items: Vec<Item>,
    /// How many items were left out, where an audit keeps only the first ones.
    pub unlisted: usize,
    /// The evidence that it reads.
    pub input: Option<EvidenceRole>,
    /// How much evidence it saw: executed tests, or else files.
    pub extent: u64,
    /// The changed paths that call for it. They are listed whatever becomes of the evidence.
    pub reasons: Vec<String>,
    /// Its result does not depend on the evidence, so it stands even if there is none.
    pub stands_without_evidence: bool,
    /// It needs its evidence even where no trigger calls for that kind.
    pub always_needs_evidence: bool,
    /// A manual test can meet it too.
    pub takes_manual_tests: bool,
    /// What is wrong is a matter of judgement, so by default it needs a person and does not block.
    pub is_doubt: bool,
    /// Why it is not met or not checked, if other gates may share that cause.
    pub cause: Option<Cause>,
}

/// A lack that keeps several gates from being met at once.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Evidence,
    Baseline,
}

/// What a gate that is met has found, where there was nothing to count.
const NOTHING_TO_MEASURE: &str = "nothing to measure";
/// What a gate that is met has found, where no change called for its evidence.
pub const NOT_TESTED: &str = "not tested";

impl Gate {
    /// False where it is met because there was nothing to look at.
    pub fn has_figure(&self) -> bool {
        ![NOTHING_TO_MEASURE, NOT_TESTED].contains(&self.figures.found.as_str())
    }

    /// Starts as not checked, so that only a measurement can meet it.
    pub fn new(id: GateId, requirement: impl Into<String>) -> Self {
        let figures = Figures {
            id,
            status: Status::NotChecked,
            effect: Effect::Block,
            requirement: requirement.into(),
            found: String::new(),
        };
        Self {
            figures,
            why: String::new(),
            items: Vec::new(),
            unlisted: 0,
            input: None,
            extent: 0,
            reasons: Vec::new(),
            stands_without_evidence: false,
            always_needs_evidence: false,
            takes_manual_tests: false,
            is_doubt: false,
            cause: None,
        }
    }

    /// Replaces any earlier result, and keeps the items.
    pub fn with(mut self, status: Status, found: impl Into<String>, why: impl Into<String>) -> Self {
        (self.figures.status, self.figures.found, self.why) = (status, found.into(), why.into());
        self.cause = None;
        self
    }

    /// Marks the gate met or not met. `cure` is the next step, and is shown only if it is not met.
    pub fn judge(self, is_met: bool, found: impl Into<String>, cure: &str) -> Self {
        match is_met {
            true => self.with(Status::Met, found, "The requirement holds."),
            false => self.with(Status::NotMet, found, cure),
        }
    }

    /// Met when there are no items.
    pub fn forbid(self, items: Vec<Item>, noun: &str, cure: &str) -> Self {
        self.allow(0, items, noun, cure)
    }

    /// Met when there are at most `most` items. `noun` is singular.
    pub fn allow(self, most: u64, items: Vec<Item>, noun: &str, cure: &str) -> Self {
        self.judge(items.len() as u64 <= most, crate::words::count(items.len(), noun), cure).items(items)
    }

    /// Met when the share reaches the limit. `detail` is shown in brackets after the share.
    pub fn at_least(self, share: Share, limit: Percent, detail: String, cure: &str) -> Self {
        self.judge(share.compare(limit) != Ordering::Less, format!("{}% ({detail})", share.beside(limit)), cure)
    }

    /// As `at_least`, for a share that may not exceed the limit.
    pub fn at_most(self, share: Share, limit: Percent, detail: String, cure: &str) -> Self {
        self.judge(share.compare(limit) != Ordering::Greater, format!("{}% ({detail})", share.beside(limit)), cure)
    }

    /// Marks the gate not checked, because the evidence cannot tell. `why` gives the next step.
    pub fn not_checked(self, found: impl Into<String>, why: impl Into<String>) -> Self {
        self.with(Status::NotChecked, found, why)
    }

    /// Meets the gate, because nothing falls under its requirement.
    pub fn nothing_to_measure(self, why: impl Into<String>) -> Self {
        self.with(Status::Met, NOTHING_TO_MEASURE, why)
    }

    /// Lets a report tell that cause once, for all the gates that share it.
    pub fn because_of(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// Makes the result stand even if the evidence is missing or broken.
    pub fn moot(self) -> Self {
        Self { stands_without_evidence: true, ..self }
    }

    /// Adds these items after those that the gate already has.
    pub fn items(mut self, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        self.items.extend(items.into_iter().map(Into::into));
        self
    }

    /// False both when it is not met and when it was not checked.
    pub fn is_met(&self) -> bool {
        self.figures.status == Status::Met
    }
}
