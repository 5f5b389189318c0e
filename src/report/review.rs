//! The reports of `status`, `approve` and `override`: what a person reads before signing.

use serde_json::json;

use super::audit::{Detail, add_concerns, add_details, withdrawal_line};
use super::obstacles::ask;
use super::page::{Block, Page, Tone};
use super::render::Report;
use super::{audit_json, flaky, gate, release};
use crate::actions::audit::{State, Status};
use crate::actions::review::Review;
use crate::actions::sign_off::{Intent, Matter, Shown};
use crate::repo::CommitLine;
use crate::trust::{Signable, Target, Withdrawn};
use crate::words::short;

/// Of each list, unless all were asked for.
const SHOWN: usize = 20;

fn add_review(page: &mut Page, Review { concerns, flaky, changes, .. }: &Review) {
    let shown = if changes.is_some() { usize::MAX } else { SHOWN };
    add_concerns(page, concerns, shown);
    page.section("Failing tests with a flaky past", [Block::List(flaky::notes(flaky))]);
    let Some(changes) = changes else { return };
    let row = |line: &CommitLine| vec![short(line.commit), line.author.name.clone(), line.subject.clone()];
    page.section(
        "Commits",
        [Block::Table(&["Commit", "Author", "Subject"], changes.commits.iter().map(row).collect())],
    );
    page.section("Changed files", [Block::List(changes.files.clone())]);
}

impl Report for Status {
    fn page(&self) -> Page {
        let (tone, state) = match self.audit.state() {
            State::Verified => (Tone::Good, "RELEASABLE"),
            _ => (Tone::Bad, "NOT RELEASABLE"),
        };
        let mut page = Page::default();
        page.add(Block::Title(tone, format!("{state}: {}", self.audit.name())));
        add_details(&mut page, &self.audit, Detail::Brief);
        if let Some(review) = &self.review {
            add_review(&mut page, review);
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let mut json = audit_json::audit(&self.audit);
        json["concerns"] = json!(self.review.as_ref().map(|review| &review.concerns));
        json["changes"] = json!(self.review.as_ref().map(|review| &review.changes));
        json
    }
}

/// `intent` is `None` in a dry run.
pub fn about_to_sign(shown: &Shown, intent: Option<&Intent>) -> Page {
    let mut page = Page::default();
    let action = match &shown.matter {
        Matter::Decision(Signable { role, decision, .. }) => format!("{role} commit {}", short(decision.commit)),
        Matter::Withdrawals(_) => format!("lift the withdrawal of commit {}", short(shown.assessment.target.commit)),
    };
    let signer = intent.map(|intent| format!(" as {}", intent.signer)).unwrap_or_default();
    page.add(Block::Title(Tone::Caution, format!("To {action}{signer}")));
    let reason = intent.map(|intent| ("Reason", intent.reason.clone()));
    let mut next_step = String::new();
    match &shown.matter {
        Matter::Decision(signable) => {
            let decided = &signable.decision;
            let open_gates = shown.review.iter().flat_map(|review| &review.open_gates);
            page.section("Open gates", open_gates.map(|gate| gate::gate_entry(gate, decided.body.strict, false)));
            let target = Target::commit(decided.commit, decided.body.project.clone());
            let mut fields = release::decision_fields(decided, &target, &decided.body.artifacts);
            fields.push(release::authors_field(&shown.authors));
            fields.extend(reason);
            page.section("The decision", [Block::Fields(fields)]);
            add_decision(&mut page, shown, signable);
            next_step = ask(&signable.ask, Some(&shown.assessment.target));
        }
        Matter::Withdrawals(withdrawals) => {
            let field = |withdrawn: &Withdrawn| ("Withdrawn", withdrawal_line(withdrawn));
            page.add(Block::Fields(withdrawals.iter().map(field).chain(reason).collect()));
        }
    }
    if intent.is_none() {
        page.add(Block::Text(format!("Dry run: nothing was signed. {next_step}").trim_end().into()));
    }
    page
}

fn add_decision(page: &mut Page, Shown { assessment, review, .. }: &Shown, signable: &Signable) {
    let decided = &signable.decision;
    page.section(&format!("Edits since {}", decided.terms.criteria_name), [Block::List(release::edits(assessment))]);
    let passed_over = signable.passed_over.iter().map(|earlier| earlier.tag.clone());
    page.section("Earlier releases that the decision passed over", [Block::List(passed_over.collect())]);
    page.section("Sign-offs so far", [Block::List(release::sign_off_lines(decided))]);
    if let Some(review) = review {
        add_review(page, review);
    }
}
