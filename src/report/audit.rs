//! The report of `verify`.

use serde_json::json;

use super::obstacles::wording;
use super::page::{Block, Page, Tone, first_of};
use super::release::{self, state_name, state_tone};
use super::render::Report;
use super::{audit_json, matrix, remarks};
use crate::actions::audit::{All, Answer, Audit, State, answer_for_all};
use crate::actions::period::Period;
use crate::gates::{Figures, Status};
use crate::trust::{Remark, Withdrawn};
use crate::words::{count, list, moment, some_of};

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
    (if answer_for_all(audits) == Answer::Yes { Tone::Good } else { Tone::Bad }, text)
}

pub fn period_note(period: Period) -> Option<String> {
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
    pub const ALL: Self = Self::FirstFiles(usize::MAX);
}

pub fn add_details(page: &mut Page, audit: &Audit, detail: Detail) {
    let assessment = &audit.assessment;
    if audit.state() == State::BeforeAdoption {
        return page
            .add(Block::Text("This tag is older than the project's signers, so nothing is proved about it.".into()));
    }
    let problems = assessment.obstacles().iter().map(|obstacle| {
        format!("{}: {} [{}]", audit.name(), wording(obstacle, Some(&assessment.target)), obstacle.code())
    });
    let problems = Block::List(problems.collect());
    let Some(decision) = &assessment.decision else { return page.section("What is wrong", [problems]) };

    let mut fields = release::decision_fields(decision, assessment.target.commit, &assessment.artifacts);
    fields.push(release::authors_field(&audit.authors));
    let has_older_rules = assessment.remarks.iter().any(|remark| matches!(remark, Remark::OlderRules { .. }));
    let result = if has_older_rules { "made" } else { "the same verdict" };
    fields.extend(release::replayed_from(audit).map(|source| ("Replay", format!("{result} from {source}"))));
    page.add(Block::Fields(fields));
    page.section("What is wrong", [problems]);
    page.section("Version bump", assessment.inherited.iter().map(|bump| Block::List(release::bump_lines(bump))));
    page.section("Sign-offs", [Block::List(release::sign_off_lines(decision))]);
    let no_gos = release::earlier_no_gos(assessment).into_iter().map(release::other_check_line);
    page.section("Earlier no-gos on this commit", [Block::List(no_gos.collect())]);
    let later = assessment.later_checks.iter().map(release::other_check_line);
    page.section("Later checks, which change nothing", [Block::List(later.collect())]);
    page.section(&format!("Edits since {}", decision.terms.criteria_name), [Block::List(release::edits(assessment))]);

    let gates = decision.body.gates.iter().filter(|gate| detail != Detail::Brief || gate.status != Status::Met);
    let row = |gate: &Figures| {
        vec![gate.id.to_string(), gate.status.words().into(), gate.found.clone(), gate.requirement.clone()]
    };
    page.section("Gates", [Block::Table(&["Gate", "Status", "Found", "Required"], gates.map(row).collect())]);
    if let Some(rerun) = audit.rerun.as_ref().filter(|_| detail == Detail::ALL) {
        matrix::add(page, &rerun.particulars);
    }
    if let Detail::FirstFiles(shown) = detail {
        let files = decision.body.evidence.iter().map(|file| format!("{}  {} ({})", file.sha256, file.path, file.kind));
        page.section("Evidence", [Block::List(first_of(files, shown, "; verify this release alone to see all"))]);
    }
    page.section("Notes", [Block::List(remarks::notes(assessment))]);
}

pub fn withdrawal_line(Withdrawn { signer, time, reason, .. }: &Withdrawn) -> String {
    format!("by {signer} on {}: {reason}", moment(*time))
}

pub struct VerifyReport {
    pub audits: Vec<Audit>,
    pub is_all: bool,
    /// The tags that look like versions and belong to no project.
    pub unclaimed_tags: Vec<String>,
    pub period: Period,
}

impl From<Vec<Audit>> for VerifyReport {
    fn from(audits: Vec<Audit>) -> Self {
        Self { audits, is_all: false, unclaimed_tags: Vec::new(), period: Period::default() }
    }
}

impl From<All> for VerifyReport {
    fn from(All { audits, unclaimed_tags, period }: All) -> Self {
        Self { audits, is_all: true, unclaimed_tags, period }
    }
}

impl VerifyReport {
    pub fn answer(&self) -> Answer {
        if self.is_all { answer_for_all(&self.audits) } else { Answer::of_each(&self.audits) }
    }

    fn with(&self, state: State) -> impl Iterator<Item = &Audit> {
        self.audits.iter().filter(move |audit| audit.state() == state)
    }

    fn add_unclaimed(&self, page: &mut Page) {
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
            let causes = audit.assessment.obstacles().iter().map(|obstacle| wording(obstacle, None).cause);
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
        json!({ "verified": self.answer() == Answer::Yes, "releases": releases, "unclaimedTags": self.unclaimed_tags })
    }
}
