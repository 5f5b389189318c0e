//! The report of `verify`.

use serde_json::json;

use super::gate::{gate_entry, gate_name, recorded_entry};
use super::obstacles::{Wording, wording};
use super::page::{Block, Page, Tone};
use super::release::{self, state_name, state_tone};
use super::render::Report;
use super::{audit_json, matrix, remarks};
use crate::actions::audit::{All, Answer, Audit, State, answer_for_all};
use crate::actions::period::Period;
use crate::gates::{Concerns, Figures, Status, Verdict};
use crate::ledger::{Attachment, Withdrawn};
use crate::release::{Decision, Remark};
use crate::words::{count, first_of, list, moment, some_of};

/// Such as "3 releases verified, 0 not verified", with the tone of the answer for `--all`.
pub fn tally(audits: &[Audit]) -> (Tone, String) {
    let with = |state| audits.iter().filter(|audit| audit.state() == state).count();
    let mut text =
        format!("{} verified, {} not verified", count(with(State::Verified), "release"), with(State::NotVerified));
    for (state, words) in [
        (State::Withdrawn, ", # withdrawn"),
        (State::Ungated, ", # ungated"),
        (State::BeforeAdoption, ", and # from before adoption"),
    ] {
        if with(state) > 0 {
            text += &words.replace('#', &with(state).to_string());
        }
    }
    let tone = match answer_for_all(audits) {
        Answer::Yes if with(State::Verified) > 0 => Tone::Good,
        Answer::Yes => Tone::Caution,
        Answer::Unknown | Answer::No => Tone::Bad,
    };
    (tone, text)
}

pub(super) fn period_note(period: Period) -> Option<String> {
    period.in_words().map(|days| format!("These are the releases {days}, and any tag that does not verify."))
}

/// How much of a decision to show.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Only the gates that are not met, and no evidence.
    Brief,
    FirstFiles(usize),
}

impl Detail {
    /// Every gate, every concern and every evidence file.
    pub const ALL: Self = Self::FirstFiles(usize::MAX);
}

/// What is wrong or open, what to do about it, and then the rest.
pub(super) fn add_details(page: &mut Page, audit: &Audit, detail: Detail) {
    let assessment = &audit.assessment;
    if audit.state() == State::BeforeAdoption {
        return page
            .add(Block::Text("This tag is older than the project's signers, so nothing is proved about it.".into()));
    }
    let (mut causes, mut steps) = (Vec::new(), Vec::new());
    for obstacle in &assessment.obstacles {
        let Wording { cause, next_step } = wording(obstacle, Some(&assessment.target));
        causes.push(format!("{}: {cause} [{}]", audit.name(), obstacle.code()));
        steps.push(next_step);
    }
    steps.dedup();
    page.section("What is wrong", [Block::List(causes)]);
    if let Some(rerun) = &audit.rerun {
        let heading = if assessment.is_releasable() { "Signed off with these gates open" } else { "Open gates" };
        let open = rerun.particulars.open_gates.iter();
        page.section(heading, open.map(|gate| recorded_entry(gate, rerun.results.strict)));
    }
    if let Some(decision) = assessment.decision.as_ref().filter(|decision| decision.asked.needs_person()) {
        page.section(
            "The terms ask for a sign-off",
            decision.asked.open_gates().iter().map(|gate| gate_entry(gate, false, false)),
        );
    }
    page.section("What to do", [Block::List(steps)]);
    let Some(decision) = &assessment.decision else { return };
    page.section("Sign-offs", [Block::List(release::sign_off_lines(decision))]);
    add_record(page, audit, decision);
    add_gates(page, audit, decision, detail);
    if let Some(rerun) = audit.rerun.as_ref().filter(|_| detail == Detail::ALL) {
        add_concerns(page, &rerun.particulars.concerns, usize::MAX);
        matrix::add(page, &rerun.particulars);
    }
    if let Detail::FirstFiles(shown) = detail {
        let files = decision.body.evidence.iter().map(|file| format!("{}  {} ({})", file.sha256, file.path, file.kind));
        page.section("Evidence", [Block::List(first_of(files, shown, "; verify this release alone to see all"))]);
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

fn add_gates(page: &mut Page, audit: &Audit, decision: &Decision, detail: Detail) {
    let is_shown_above =
        |gate: &Figures| audit.rerun.is_some() && gate.verdict(decision.body.strict) >= Verdict::NeedsPerson;
    let is_wanted = |gate: &&Figures| detail != Detail::Brief || (gate.status != Status::Met && !is_shown_above(gate));
    let row = |gate: &Figures| {
        vec![gate_name(&gate.id), gate.status.words().into(), gate.found.clone(), gate.requirement.clone()]
    };
    let rows = decision.body.gates.iter().filter(is_wanted).map(row);
    page.section("Gates", [Block::Table(&["Gate", "Status", "Found", "Required"], rows.collect())]);
}

/// The first `shown` lines of each list.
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
}

impl From<Vec<Audit>> for VerifyReport {
    fn from(audits: Vec<Audit>) -> Self {
        Self { audits, is_all: false, unclaimed_tags: Vec::new(), untagged: Vec::new(), period: Period::default() }
    }
}

impl From<All> for VerifyReport {
    fn from(All { audits, unclaimed_tags, untagged, period, .. }: All) -> Self {
        Self { audits, is_all: true, unclaimed_tags, untagged, period }
    }
}

impl VerifyReport {
    /// What the exit code says. With no audit at all, it is "no".
    pub fn answer(&self) -> Answer {
        if self.is_all { answer_for_all(&self.audits) } else { Answer::of_each(&self.audits) }
    }

    fn with(&self, state: State) -> impl Iterator<Item = &Audit> {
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
        const FILES_OF_EACH: usize = 20;
        let mut page = Page::default();
        if self.audits.is_empty() {
            let when = self.period.in_words().map(|days| format!(" {days}")).unwrap_or_default();
            let advice =
                format!("There is no release tag to verify{when}. Fetch the tags with `release-gate sync --fetch`.");
            page.add(Block::Title(Tone::Bad, advice));
            self.add_unclaimed(&mut page);
            return page;
        }
        let early = list(self.with(State::BeforeAdoption).map(Audit::name));
        if !early.is_empty() {
            page.add(Block::Text(format!("Before adoption: {early}.")));
        }
        for audit in self.audits.iter().filter(|audit| [State::Verified, State::NotVerified].contains(&audit.state())) {
            add_release(&mut page, audit, Detail::FirstFiles(FILES_OF_EACH));
        }
        let withdrawn = self.with(State::Withdrawn).flat_map(|audit| {
            audit.assessment.withdrawals().map(|withdrawn| format!("{}, {}", audit.name(), withdrawal_line(withdrawn)))
        });
        page.section("Withdrawn", [Block::List(withdrawn.collect())]);
        let ungated = self.with(State::Ungated).map(|audit| {
            let causes = audit.assessment.obstacles.iter().map(|obstacle| wording(obstacle, None).cause);
            format!("{}: {}. The sign-off of {} named it.", audit.name(), list(causes), list(&audit.acknowledged_by))
        });
        page.section("Ungated", [Block::List(ungated.collect())]);
        self.add_unclaimed(&mut page);
        let (tone, tally) = tally(&self.audits);
        page.add(Block::Title(tone, tally));
        page.blocks.extend(period_note(self.period).map(Block::Text));
        if self.with(State::BeforeAdoption).count() == self.audits.len() {
            page.add(Block::Text(
                "Nothing is proved yet. Make a release with `release-gate check` and `release-gate tag`.".into(),
            ));
        }
        page
    }
}

fn add_release(page: &mut Page, audit: &Audit, detail: Detail) {
    let state = audit.state();
    page.add(Block::Title(state_tone(state), format!("{}: {}", state_name(state).to_uppercase(), audit.name())));
    add_details(page, audit, detail);
}

impl Report for VerifyReport {
    fn page(&self) -> Page {
        if self.is_all {
            return self.page_of_all();
        }
        let mut page = Page::default();
        self.audits.iter().for_each(|audit| add_release(&mut page, audit, Detail::ALL));
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let releases: Vec<_> = self.audits.iter().map(audit_json::audit).collect();
        json!({ "verified": self.answer() == Answer::Yes, "releases": releases, "unclaimedTags": self.unclaimed_tags, "untagged": self.untagged })
    }
}
