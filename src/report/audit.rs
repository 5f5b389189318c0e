//! The report of `verify`.

use foldhash::HashSet;
use serde_json::json;

use super::gate::{gate_card, gate_name, recorded_card};
use super::obstacles::{Wording, wording};
use super::page::{Block, Page, Tone};
use super::release::{self, state_name, state_tone};
use super::render::Printable;
use super::{audit_json, exceptions, matrix, remarks};
use crate::actions::audit::{Answer, Audit, AuditOfAll, AuditState, answer_for_all};
use crate::actions::period::Period;
use crate::gates::{Concerns, Figures, Status, Verdict};
use crate::ledger::{Attachment, Withdrawn};
use crate::release::{Decision, Remark};
use crate::words::{count, day, first_of, list, moment, some_of};

/// Counts the releases, as in "3 releases verified, 0 not verified". The tone is that of the answer for `--all`.
pub fn tally(audits: &[Audit]) -> (Tone, String) {
    let number_in = |state| audits.iter().filter(|audit| audit.state() == state).count();
    let mut text = format!(
        "{} verified, {} not verified",
        count(number_in(AuditState::Verified), "release"),
        number_in(AuditState::NotVerified)
    );
    for (state, words) in [
        (AuditState::Withdrawn, ", # withdrawn"),
        (AuditState::Ungated, ", # ungated"),
        (AuditState::BeforeAdoption, ", and # from before adoption"),
    ] {
        if number_in(state) > 0 {
            text += &words.replace('#', &number_in(state).to_string());
        }
    }
    let tone = match answer_for_all(audits) {
        Answer::Yes if number_in(AuditState::Verified) > 0 => Tone::Good,
        Answer::Yes => Tone::Caution,
        Answer::Unknown | Answer::No => Tone::Bad,
    };
    (tone, text + &exceptions::named(audits))
}

pub(super) fn period_note(period: Period) -> Option<String> {
    period.in_words().map(|days| format!("These are the releases {days}, and any tag that does not verify."))
}

/// How much of a decision to show.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum AuditDetail {
    /// Only the gates that are not met, and no evidence.
    Brief,
    /// Every gate, concern and evidence file, with the requirements and risks summed up.
    Usual,
    /// As `Usual`, with the tests of each requirement and each risk.
    Whole,
}

/// The obstacles of some audits, in words.
struct ObstacleLines {
    causes: Vec<String>,
    /// The next steps, each told once.
    steps: Vec<String>,
}

fn obstacle_lines<'a>(audits: impl Iterator<Item = &'a Audit>) -> ObstacleLines {
    let (mut causes, mut steps, mut told) = (Vec::new(), Vec::new(), HashSet::default());
    for audit in audits {
        for obstacle in &audit.assessment.obstacles {
            let Wording { cause, next_step } = wording(obstacle, Some(&audit.assessment.target));
            causes.push(format!("{}: {cause} [{}]", audit.name(), obstacle.code()));
            if told.insert(next_step.clone()) {
                steps.push(next_step);
            }
        }
    }
    ObstacleLines { causes, steps }
}

/// Why these do not verify, with each next step told once.
pub(super) fn add_failures<'a>(page: &mut Page, audits: impl Iterator<Item = &'a Audit>) {
    let ObstacleLines { causes, steps } = obstacle_lines(audits);
    page.section("What is wrong", [Block::List(causes)]);
    page.section("What to do", [Block::List(steps)]);
}

/// What is wrong or open, what to do about it, and then the rest.
pub(super) fn add_details(page: &mut Page, audit: &Audit, detail: AuditDetail) {
    let assessment = &audit.assessment;
    if audit.state() == AuditState::BeforeAdoption {
        return page
            .add(Block::Text("This tag is older than the project's signers, so nothing is proved about it.".into()));
    }
    let ObstacleLines { causes, steps } = obstacle_lines([audit].into_iter());
    page.section("What is wrong", [Block::List(causes)]);
    if let Some(rerun) = &audit.rerun {
        let heading = if assessment.is_releasable() { "Signed off with these gates open" } else { "Open gates" };
        let open = rerun.particulars.open_gates.iter();
        page.section(heading, open.map(|gate| recorded_card(gate, rerun.results.strict)));
    }
    if let Some(decision) = assessment.decision.as_ref().filter(|decision| decision.asked.needs_person()) {
        page.section(
            "The terms ask for a sign-off",
            decision.asked.open_gates().iter().map(|gate| gate_card(gate, false, false)),
        );
    }
    page.section("What to do", [Block::List(steps)]);
    let Some(decision) = &assessment.decision else { return };
    page.section("Sign-offs", [Block::List(release::sign_off_lines(decision))]);
    add_record(page, audit, decision);
    add_gates(page, audit, decision, detail);
    if let Some(rerun) = audit.rerun.as_ref().filter(|_| detail >= AuditDetail::Usual) {
        add_concerns(page, &rerun.particulars.concerns, usize::MAX);
        let add_matrix = if detail == AuditDetail::Whole { matrix::add } else { matrix::add_sum };
        add_matrix(page, &rerun.particulars);
    }
    if detail >= AuditDetail::Usual {
        let files = decision.body.evidence.iter().map(|file| format!("{}  {} ({})", file.sha256, file.path, file.kind));
        page.section("Evidence", [Block::List(files.collect())]);
    }
    page.section("Notes", [Block::List(remarks::notes(assessment))]);
}

fn add_record(page: &mut Page, audit: &Audit, decision: &Decision) {
    let assessment = &audit.assessment;
    let mut fields = release::decision_fields(decision, &assessment.target, &assessment.artifacts);
    fields.extend(assessment.entered.map(|entered| ("Entered", format!("{} on {}", entered.id, moment(entered.time)))));
    fields.extend((!audit.authors.is_empty()).then(|| release::authors_field(&audit.authors)));
    let has_older_rules = assessment.remarks.iter().any(|remark| matches!(remark, Remark::OlderRules { .. }));
    let result = if has_older_rules { "made" } else { "the same verdict" };
    fields.extend(release::replayed_from(audit).map(|source| ("Replay", format!("{result} from {source}"))));
    page.section("The decision", [Block::Fields(fields)]);
    page.section("Version bump", assessment.inherited.iter().map(|bump| Block::List(release::bump_lines(bump))));
    let later_build = |attachment: &Attachment| {
        let names: Vec<_> = attachment.body.artifacts.iter().map(|artifact| &artifact.name).collect();
        format!("{}: {}", some_of(&names), release::attachment_in_words(attachment))
    };
    page.section("Built after the tag", [Block::List(assessment.attachments.iter().map(later_build).collect())]);
    let no_gos = assessment.earlier_no_gos.iter().map(release::other_check_line);
    page.section("Earlier no-gos on this commit", [Block::List(no_gos.collect())]);
    let later = assessment.later_checks.iter().map(release::other_check_line);
    page.section("Later checks, which change nothing", [Block::List(later.collect())]);
    page.section(&release::edits_heading(assessment), [Block::List(audit.edits.clone())]);
}

fn add_gates(page: &mut Page, audit: &Audit, decision: &Decision, detail: AuditDetail) {
    let is_shown_above =
        |gate: &Figures| audit.rerun.is_some() && gate.verdict(decision.body.strict) >= Verdict::NeedsPerson;
    let is_wanted =
        |gate: &&Figures| detail != AuditDetail::Brief || (gate.status != Status::Met && !is_shown_above(gate));
    let row = |gate: &Figures| {
        vec![gate_name(&gate.id), gate.status.words().into(), gate.found.clone(), gate.requirement.clone()]
    };
    let rows = decision.body.gates.iter().filter(is_wanted).map(row);
    page.section("Gates", [Block::Table(&["Gate", "Status", "Found", "Required"], rows.collect())]);
}

/// Adds a section for each sort of concern, with its first `shown` lines.
pub(super) fn add_concerns(page: &mut Page, concerns: &Concerns, shown: usize) {
    for (heading, lines) in [
        ("Failing tests", &concerns.failing_tests),
        ("Flaky tests", &concerns.flaky_tests),
        ("Accepted failures", &concerns.accepted_tests),
        ("Open defects", &concerns.open_defects),
        ("Findings", &concerns.findings),
    ] {
        page.section(heading, [Block::List(first_of(lines.iter().cloned(), shown, "; `status --explain` lists all"))]);
    }
}

pub(super) fn withdrawal_line(Withdrawn { body, .. }: &Withdrawn) -> String {
    format!("by {} on {}: {}", body.signer, moment(body.time), body.reason)
}

/// The audits of one commit or artifact, or with `is_all`, of every release in the period.
pub struct VerifyReport {
    pub audits: Vec<Audit>,
    pub is_all: bool,
    /// The tags that look like versions and belong to no project.
    pub unclaimed_tags: Vec<String>,
    /// The releases that are in the ledger, and have no tag here.
    pub untagged: Vec<String>,
    pub period: Period,
    /// The period holds no release, in a clone that is known to have them all.
    pub is_quiet: bool,
    pub explain: bool,
}

impl From<Vec<Audit>> for VerifyReport {
    fn from(audits: Vec<Audit>) -> Self {
        let (unclaimed_tags, untagged, period) = Default::default();
        Self { audits, is_all: false, unclaimed_tags, untagged, period, is_quiet: false, explain: false }
    }
}

impl From<AuditOfAll> for VerifyReport {
    fn from(all: AuditOfAll) -> Self {
        let is_quiet = all.is_quiet();
        let AuditOfAll { audits, unclaimed_tags, untagged, period, .. } = all;
        Self { audits, is_all: true, unclaimed_tags, untagged, period, is_quiet, explain: false }
    }
}

impl VerifyReport {
    /// What the exit code says. A clone with no release at all proves nothing.
    pub fn answer(&self) -> Answer {
        match self.is_all {
            true if self.is_quiet => Answer::Yes,
            true => answer_for_all(&self.audits),
            false => Answer::of_each(&self.audits),
        }
    }

    /// The audits that make the answer "no".
    pub(super) fn failing(&self) -> impl Iterator<Item = &Audit> {
        let fails = |audit: &&Audit| {
            if self.is_all { audit.state() == AuditState::NotVerified } else { audit.state() != AuditState::Verified }
        };
        self.audits.iter().filter(fails)
    }

    /// The report's last line, with its tone.
    pub(super) fn tally(&self) -> (Tone, String) {
        let when = self.period.in_words().map(|days| format!(" {days}")).unwrap_or_default();
        match self.audits.is_empty() {
            true if self.is_quiet => (Tone::Good, format!("There was no release{when}.")),
            true => (
                Tone::Bad,
                format!("There is no release tag to verify{when}. Fetch the tags with `release-gate sync --fetch`."),
            ),
            false => tally(&self.audits),
        }
    }

    fn in_state(&self, state: AuditState) -> impl Iterator<Item = &Audit> {
        self.audits.iter().filter(move |audit| audit.state() == state)
    }

    fn add_unclaimed(&self, page: &mut Page) {
        if !self.untagged.is_empty() {
            page.add(Block::Text(format!(
                "Not audited: {}. The ledger has these releases, and this clone has no tags for them.",
                some_of(&self.untagged)
            )));
        }
        if !self.unclaimed_tags.is_empty() {
            page.add(Block::Text(format!(
                "Not audited: {}. These tags look like versions, and no project's `release.tags` matches them.",
                some_of(&self.unclaimed_tags)
            )));
        }
    }

    fn page_of_all(&self) -> Page {
        let mut page = Page::default();
        let gated = || self.audits.iter().filter(|audit| audit.state() != AuditState::BeforeAdoption);
        if self.explain {
            gated().for_each(|audit| add_release(&mut page, audit, AuditDetail::Whole));
        } else {
            let rows: Vec<_> = gated().map(overview_row).collect();
            page.blocks
                .extend((!rows.is_empty()).then_some(Block::Table(&["Release", "Date", "State", "Result"], rows)));
            add_failures(&mut page, self.failing());
        }
        let early: Vec<_> = self.in_state(AuditState::BeforeAdoption).map(Audit::name).collect();
        if !early.is_empty() {
            page.add(Block::Text(format!(
                "Before adoption: {}.",
                if self.explain { list(&early) } else { some_of(&early) }
            )));
        }
        if !early.is_empty() && early.len() == self.audits.len() {
            page.add(Block::Text(
                "Nothing is proved yet. Make a release with `release-gate check` and `release-gate tag`.".into(),
            ));
        }
        self.add_unclaimed(&mut page);
        page.blocks.extend(period_note(self.period).filter(|_| !self.audits.is_empty()).map(Block::Text));
        let (tone, tally) = self.tally();
        page.add(Block::Title(tone, tally));
        page
    }
}

/// Why a tag that does not verify fails nothing.
pub(super) fn ungated_in_words(audit: &Audit) -> String {
    let causes = audit.assessment.obstacles.iter().map(|obstacle| wording(obstacle, None).cause);
    format!("{}. The sign-off of {} named it.", list(causes), list(&audit.acknowledged_by))
}

fn overview_row(audit: &Audit) -> Vec<String> {
    let (state, assessment) = (audit.state(), &audit.assessment);
    let mut result = vec![match state {
        AuditState::Withdrawn => list(assessment.withdrawals().map(withdrawal_line)),
        AuditState::Ungated => ungated_in_words(audit),
        _ => release::outcome(assessment).unwrap_or_default(),
    }];
    let open = assessment.decision.as_ref().map(|decision| decision.exceptional_gate_ids()).unwrap_or_default();
    result.extend((!open.is_empty()).then(|| format!("open: {}", some_of(&open))));
    result.extend((!audit.edits.is_empty()).then(|| "the terms changed".to_owned()));
    result.extend(exceptions::kept_older_criteria(audit).then(|| "it kept older criteria".to_owned()));
    let is_of_trust = |remark: &&Remark| matches!(remark, Remark::OnFreshRoot { .. });
    result.extend(assessment.remarks.iter().filter(is_of_trust).map(remarks::in_words));
    let state = if state == AuditState::NotVerified { "NOT VERIFIED" } else { state_name(state) };
    vec![audit.name(), audit.time().map(day).unwrap_or_default(), state.into(), result.join("; ")]
}

fn add_release(page: &mut Page, audit: &Audit, detail: AuditDetail) {
    let state = audit.state();
    page.add(Block::Title(state_tone(state), format!("{}: {}", state_name(state).to_uppercase(), audit.name())));
    add_details(page, audit, detail);
}

impl Printable for VerifyReport {
    fn page(&self) -> Page {
        if self.is_all {
            return self.page_of_all();
        }
        let (mut page, detail) = (Page::default(), if self.explain { AuditDetail::Whole } else { AuditDetail::Usual });
        self.audits.iter().for_each(|audit| add_release(&mut page, audit, detail));
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let releases: Vec<_> = self.audits.iter().map(audit_json::audit).collect();
        json!({
            "verified": self.answer() == Answer::Yes,
            "notVerified": self.failing().map(Audit::name).collect::<Vec<_>>(),
            "releases": releases,
            "unclaimedTags": self.unclaimed_tags,
            "untagged": self.untagged,
        })
    }
}
