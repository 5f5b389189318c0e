//! The report of `check`.

use schemars::JsonSchema;
use serde::Serialize;

use super::figures::{self, EvidenceJson};
use super::gate::{cards_by_cause, gate_card, gate_name};
use super::go::ShortGo;
use super::obstacles::{who_could_sign, wording};
use super::page::{Block, Fields, Page, spans};
use super::render::Printable;
use super::{entries, flaky, release};
use crate::actions::check::{Checked, Preview, Recorded};
use crate::actions::ledger::Written;
use crate::digest::Digest;
use crate::error::Error;
use crate::gates::{
    EVIDENCE_COMPLETE, EVIDENCE_CURRENT, Figures, Gate, Item, Plan, Summary, Verdict, missing_kinds, summarise_baseline,
};
use crate::record::entry::Event;
use crate::record::key::{KEY_CONFIG, KEY_VARIABLE};
use crate::record::signers;
use crate::record::statement::{HashedPath, NamedCommit};
use crate::words::{list, moment, short, some_of, without_hashes};

/// One check. With `explain`, it shows each gate's rule and every item.
pub struct DecisionReport<'a> {
    pub checked: &'a Checked,
    pub explain: bool,
}

/// What `check --format json` prints.
#[derive(Serialize, JsonSchema)]
pub struct DecisionJson {
    verdict: Verdict,
    commit: Option<String>,
    since: Option<NamedCommit>,
    /// The id of the signed decision; null for a preview.
    record: Option<Digest>,
    /// Why nothing was recorded.
    preview: Option<String>,
    criteria: HashedPath,
    evidence: Vec<EvidenceJson>,
    /// The kinds of evidence that are called for, and of which no file was read.
    missing: Vec<String>,
    label: Option<String>,
    summary: Summary,
    baseline: Option<BaselineJson>,
    plan: Plan,
    gates: Vec<GateJson>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct BaselineJson {
    name: String,
    summary: Summary,
}

#[derive(Serialize, JsonSchema)]
struct GateJson {
    #[serde(flatten)]
    figures: Figures,
    why: String,
    items: Vec<String>,
    facts: Vec<FactJson>,
}

#[derive(Serialize, JsonSchema)]
struct FactJson {
    path: String,
    line: Option<u64>,
    text: String,
}

/// Why a check was not recorded, as a clause.
pub(super) fn preview_reason(preview: &Preview) -> String {
    match preview {
        Preview::NoCommit => "there is no commit to record it on".into(),
        Preview::NoSigners => {
            format!(
                "no {} is committed. Run `release-gate init`, or on an old branch copy the default branch's, and \
                 commit that folder",
                signers::PATH
            )
        }
        Preview::DryRun => "it is a dry run".into(),
        Preview::ListedChanges => "the changes come from --changed, and not from git".into(),
        Preview::NarrowSince => "--since leaves out changes made since the last release".into(),
        Preview::ForeignCriteria => "the criteria are not the commit's own. Commit them".into(),
        Preview::AlreadyReleased(outcome) => {
            format!("this commit is already a verified release ({})", outcome.of_release())
        }
        Preview::NoKey => format!(
            "there is no key, which only those who make releases need. They pass --key, or set {KEY_VARIABLE} or git \
             config {KEY_CONFIG}"
        ),
        Preview::Failed(failure) => Error::from(failure).to_string().trim_end_matches('.').to_owned(),
    }
}

pub(super) fn notes(checked: &Checked) -> Vec<String> {
    let mut notes = flaky::notes(&checked.flaky);
    notes.extend(checked.decision.notes.clone());
    if !checked.missed_tags.is_empty() {
        notes.push(format!(
            "This counts as the first release, yet `release.tags` ({}) misses tags that look like versions: {}. If \
             those are releases, correct it.",
            checked.inputs.criteria.tags(),
            some_of(&checked.missed_tags)
        ));
    }
    if !checked.pending_bump.is_empty() {
        notes.push(format!(
            "The uncommitted edits are a version bump ({}), and were left out. The commit that holds them will \
             inherit a recorded decision.",
            some_of(&checked.pending_bump)
        ));
    }
    notes
}

/// What to do now, and who can do it.
pub(super) fn next_step(checked: &Checked) -> Option<String> {
    const TAG_IT: &str = "Tag it with `release-gate tag NAME`.";
    let verdict = checked.decision.verdict;
    let assessment = match &checked.recorded {
        Recorded::New { assessment, .. } | Recorded::Reused { assessment, .. } => assessment,
        Recorded::Preview(_) => {
            let approvers = checked.approvers.as_ref().filter(|_| verdict >= Verdict::NeedsPerson)?;
            return Some(who_could_sign(approvers));
        }
    };
    let is_entered =
        |written: &Written| matches!(&written.event, Event::Release(new) if Some(new.commit) == checked.commit);
    Some(match (assessment.obstacles.first(), &assessment.decision) {
        (Some(obstacle), _) if obstacle.follows_from_verdict() => wording(obstacle, Some(&assessment.target)).next_step,
        (Some(obstacle), _) => format!("Not releasable: {}", wording(obstacle, Some(&assessment.target))),
        (None, _) if checked.written.iter().any(is_entered) => "Publish its entry with `release-gate sync`.".into(),
        (None, Some(decision)) if verdict >= Verdict::NeedsPerson => {
            format!("It is already signed off: {}. {TAG_IT}", decision.outcome())
        }
        (None, _) if !checked.pending_bump.is_empty() => "Commit the bump, and tag that commit.".into(),
        (None, _) => TAG_IT.into(),
    })
}

const FETCH_FIRST: &str = "This clone lacks an earlier release. Run `release-gate sync --fetch`, and check again.";

/// Whether the advice holds, between backticks, one word with a dot in it, such as `tests.minPassRate`.
fn names_criteria_key(advice: &str) -> bool {
    spans(advice).iter().any(|span| span.is_code && span.text.contains('.') && !span.text.contains(' '))
}

impl DecisionReport<'_> {
    fn what_to_do(&self) -> Vec<String> {
        let mut steps = Vec::new();
        if self.checked.lacks_records {
            return vec![FETCH_FIRST.into()];
        }
        let mut unmet = self.checked.decision.gates.iter().filter(|gate| !gate.is_met()).map(|gate| &gate.figures.id);
        if unmet.any(|id| id.is(&EVIDENCE_COMPLETE) || id.is(&EVIDENCE_CURRENT)) {
            steps.push("Write the reports again, and check again.".into());
        }
        let mut unmet = self.checked.decision.gates.iter().filter(|gate| !gate.is_met() && gate.cause.is_none());
        if self.checked.decision.verdict >= Verdict::NeedsPerson && unmet.any(|gate| names_criteria_key(&gate.why)) {
            steps.push(format!("The settings that are named above belong in {}.", self.checked.criteria.path));
        }
        if let Recorded::Preview(preview) = &self.checked.recorded {
            steps.push(format!("Preview, not recorded: {}.", preview_reason(preview)));
        }
        steps.extend(next_step(self.checked));
        steps
    }

    fn record_line(&self) -> Option<String> {
        let what =
            |id: &Digest| if self.explain { id.short() } else { self.checked.decision.verdict.name().to_owned() };
        match &self.checked.recorded {
            Recorded::New { id, signer, .. } if self.explain => {
                Some(format!("Recorded as {}, signed by {signer}.", id.short()))
            }
            Recorded::New { signer, .. } => Some(format!("Recorded as this commit's decision, signed by {signer}.")),
            Recorded::Reused { id, .. } => {
                Some(format!("Already recorded as {}, with the same evidence and results.", what(id)))
            }
            Recorded::Preview(_) => None,
        }
    }

    fn is_short_go(&self) -> bool {
        self.checked.decision.verdict < Verdict::NeedsPerson && !self.explain
    }

    fn short_go(&self, figures: Fields) -> Page {
        let Checked { decision, inputs, written, .. } = self.checked;
        let lines = |verdict, label: &str| {
            let gives_it = |gate: &&Gate| !gate.is_met() && gate.figures.verdict(inputs.strict) == verdict;
            let line = |gate: &Gate| {
                let Figures { id, found, requirement, .. } = &gate.figures;
                let items: Vec<_> = gate.items.iter().map(|item| &item.text).collect();
                let items = if items.is_empty() { String::new() } else { format!(": {}", some_of(&items)) };
                format!("{label}: {}: {found}{items}; required: {requirement}", gate_name(id))
            };
            decision.gates.iter().filter(gives_it).map(line).collect::<Vec<_>>()
        };
        let information = lines(Verdict::Go, "For information").iter().map(|line| without_hashes(line)).collect();
        let go = ShortGo {
            tone: decision.verdict.into(),
            title: self.title(),
            figures,
            conditions: lines(Verdict::GoWithConditions, "Condition"),
            notes: [notes(self.checked), information, entries::written(written)].concat(),
            next_step: self.record_line().into_iter().chain(self.what_to_do()).collect::<Vec<_>>().join(" "),
        };
        go.page()
    }

    /// Those who can sign it off, for a reader who wonders which person it needs.
    fn who_decides(&self) -> Option<Block> {
        if self.checked.decision.verdict != Verdict::NeedsPerson || self.checked.lacks_records {
            return None;
        }
        let approvers = self.checked.approvers.as_ref()?;
        let names = [&approvers.names[..], &approvers.by_delegate].concat();
        (!names.is_empty()).then(|| Block::Line(format!("Who can approve: {}.", list(names))))
    }

    fn title(&self) -> String {
        let checked = self.checked;
        let name = release::project_title(checked.inputs.criteria.name.as_ref(), &checked.project);
        let commit = checked.commit.filter(|_| !self.is_short_go()).map(|commit| format!("commit {}", short(commit)));
        let since = checked.since.as_ref().map(|since| format!("since {}", since.name));
        let parts: Vec<_> = [name, checked.label.clone(), commit, since].into_iter().flatten().collect();
        format!(
            "{}{}{}{}",
            checked.decision.verdict.name().to_uppercase(),
            if checked.recorded.id().is_none() { " (preview)" } else { "" },
            if parts.is_empty() { "" } else { ": " },
            parts.join(", ")
        )
    }
}

impl Printable for DecisionReport<'_> {
    fn page(&self) -> Page {
        let Checked { decision, inputs, .. } = self.checked;
        let figures = figures::beside(&decision.summary, summarise_baseline(inputs).as_ref());
        if self.is_short_go() {
            return self.short_go(figures);
        }
        let (met, open): (Vec<_>, Vec<_>) = decision.gates.iter().partition(|gate| gate.is_met());
        let mut cards = cards_by_cause(&open, inputs.strict, self.explain);
        let mut unmet =
            |verdict| cards.extract_if(.., |each| each.verdict == verdict).map(|each| each.card).collect::<Vec<_>>();
        let mut page = Page::default();
        page.add(Block::Title(decision.verdict.into(), self.title()));
        page.blocks.extend(self.explain.then(|| Block::Line(format!("Checked on {}.", moment(inputs.now)))));
        page.section("Stops the release", unmet(Verdict::NoGo));
        page.section("Needs a person", unmet(Verdict::NeedsPerson).into_iter().chain(self.who_decides()));
        page.section("Conditions", unmet(Verdict::GoWithConditions));
        page.section("What to do", [Block::List(self.what_to_do())]);
        page.section("For information", unmet(Verdict::Go));
        page.section("Met", met.into_iter().filter(|_| self.explain).map(|gate| gate_card(gate, inputs.strict, true)));
        page.section("Figures", (!figures.is_empty()).then_some(Block::Fields(figures)));
        page.section("Evidence", self.explain.then(|| super::listings::evidence_table(inputs)));
        page.section("Notes", [Block::List(notes(self.checked))]);
        page.blocks.extend(entries::written(&self.checked.written).into_iter().map(Block::Text));
        page.blocks.extend(self.record_line().map(Block::Text));
        page
    }

    fn json(&self) -> impl Serialize {
        let Checked { decision, inputs, recorded, .. } = self.checked;
        let gate = |gate: &Gate| {
            let fact =
                |item: &Item| item.origin.clone().map(|(path, line)| FactJson { path, line, text: item.text.clone() });
            let items = gate.items.iter().map(|item| item.text.clone()).collect();
            let facts = gate.items.iter().filter_map(fact).collect();
            GateJson { figures: gate.figures.clone(), why: gate.why.clone(), items, facts }
        };
        DecisionJson {
            verdict: decision.verdict,
            commit: self.checked.commit.map(|commit| commit.to_string()),
            since: self.checked.since.clone(),
            record: recorded.id(),
            preview: if let Recorded::Preview(preview) = recorded { Some(preview_reason(preview)) } else { None },
            criteria: self.checked.criteria.clone(),
            evidence: figures::evidence_json(inputs),
            missing: missing_kinds(inputs),
            label: self.checked.label.clone(),
            summary: decision.summary.clone(),
            baseline: summarise_baseline(inputs).map(|(name, summary)| BaselineJson { name, summary }),
            plan: decision.plan.clone(),
            gates: decision.gates.iter().map(gate).collect(),
            notes: [notes(self.checked), entries::written(&self.checked.written)].concat(),
        }
    }
}
