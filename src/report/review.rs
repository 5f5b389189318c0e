//! The reports of `status`, `approve` and `override`: what a person reads before signing.

use serde_json::json;

use super::audit::{AuditDetail, add_concerns, add_details, withdrawal_line};
use super::obstacles::{ask, name_of};
use super::page::{Block, Page, Tone};
use super::render::Printable;
use super::{audit_json, deployments, flaky, gate, release};
use crate::actions::audit::{AuditState, CommitStatus};
use crate::actions::review::SignOffReview;
use crate::actions::sign_off::{ChangeOfTerms, Intent, Matter, Shown};
use crate::actions::sign_off_entry::Purpose;
use crate::ledger::Withdrawn;
use crate::release::{Assessment, Decision, Target};
use crate::repo::CommitLine;
use crate::words::short;

/// How many lines of each list are shown, unless all were asked for.
const SHOWN: usize = 20;

fn add_review(page: &mut Page, SignOffReview { concerns, flaky, changes, .. }: &SignOffReview) {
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

impl Printable for CommitStatus {
    fn page(&self) -> Page {
        let (tone, state) = match self.audit.state() {
            AuditState::Verified => (Tone::Good, "RELEASABLE"),
            _ => (Tone::Bad, "NOT RELEASABLE"),
        };
        let mut page = Page::default();
        page.add(Block::Title(tone, format!("{state}: {}", self.audit.name())));
        add_details(&mut page, &self.audit, AuditDetail::Brief);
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

/// What a person reads before signing. `intent` is `None` in a dry run.
pub fn about_to_sign(shown: &Shown, intent: Option<&Intent>) -> Page {
    let mut page = Page::default();
    let this = name_of(&shown.assessment.target);
    let action = match &shown.matter {
        Matter::SignOff(signable) if signable.decision.is_none() => {
            format!("approve the terms of commit {}", short(signable.commit))
        }
        Matter::SignOff(signable) => format!("{} commit {}", signable.role, short(signable.commit)),
        Matter::Entry(Purpose::Deployment(to, _), signable) => {
            format!("{} {this} for {}", signable.role, to.place.environment)
        }
        Matter::Entry(Purpose::Build(_), signable) => format!("{} a later build of {this}", signable.role),
        Matter::Withdrawals(_) => format!("lift the withdrawal of commit {}", short(shown.assessment.target.commit)),
    };
    let signer = intent.map(|intent| format!(" as {}", intent.signer)).unwrap_or_default();
    page.add(Block::Title(Tone::Caution, format!("To {action}{signer}")));
    let reason = intent.map(|intent| ("Reason", intent.reason.clone()));
    let mut next_step = String::new();
    match &shown.matter {
        Matter::SignOff(signable) => {
            page.section("It changes the terms, for every branch", shown.terms.iter().flat_map(change_of_terms));
            match &signable.decision {
                Some(decision) => add_decision(&mut page, shown, decision, reason),
                None => page.blocks.extend(reason.map(|reason| Block::Fields(vec![reason]))),
            }
            next_step = ask(&signable.ask, Some(&shown.assessment.target));
        }
        Matter::Entry(purpose, _) => add_purpose(&mut page, &shown.assessment, purpose, reason),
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

fn add_purpose(page: &mut Page, found: &Assessment, purpose: &Purpose, reason: Option<(&'static str, String)>) {
    let mut fields = vec![("Commit", found.target.commit.to_string())];
    fields.extend(release::outcome(found).map(|outcome| ("Verdict", outcome)));
    fields.extend(found.decision.iter().flat_map(|decision| decision.body.summary.in_words()));
    let artifacts = match purpose {
        Purpose::Deployment(_, lacks) => {
            fields.extend(lacks.iter().map(|lack| ("Open", deployments::lack_in_words(lack))));
            &found.artifacts
        }
        Purpose::Build(attachment) => {
            fields.push(("Build", release::attachment_in_words(attachment)));
            &attachment.body.artifacts
        }
    };
    fields.extend(artifacts.iter().map(|artifact| ("Artifact", deployments::artifact_name(artifact))));
    page.add(Block::Fields(fields.into_iter().chain(reason).collect()));
}

fn change_of_terms(change: &ChangeOfTerms) -> Vec<Block> {
    const NO_SPARE: &str = "This leaves no spare approver: if one key is lost, nobody can change the terms again.";
    let warning = change.leaves_no_spare.then(|| Block::Text(NO_SPARE.into()));
    [Block::List(change.lines.clone())].into_iter().chain(warning).collect()
}

fn add_decision(page: &mut Page, shown: &Shown, decision: &Decision, reason: Option<(&'static str, String)>) {
    let open_gates = shown.review.iter().flat_map(|review| &review.open_gates);
    page.section("Open gates", open_gates.map(|gate| gate::gate_card(gate, decision.body.strict, false)));
    let target = Target::commit(decision.commit, decision.body.project.clone());
    let mut fields = release::decision_fields(decision, &target, &decision.body.artifacts);
    fields.push(release::authors_field(&shown.authors));
    fields.extend(reason);
    // An open change of the terms is no part of the stored verdict, which may then be a go.
    let heading = if shown.terms.is_none() { "The decision" } else { "The decision, on the evidence alone" };
    page.section(heading, [Block::Fields(fields)]);
    page.section(&release::edits_heading(&shown.assessment), [Block::List(shown.edits.clone())]);
    page.section("Sign-offs so far", [Block::List(release::sign_off_lines(decision))]);
    if let Some(review) = &shown.review {
        add_review(page, review);
    }
}
