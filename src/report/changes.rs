//! The report of `verify --changes`: a row for each change.

use serde_json::{Value, json};

use super::audit::{VerifyReport, add_failures};
use super::csv::{joined, table};
use super::page::{Block, Page, Tone};
use super::render::Printable;
use super::{exceptions, release};
use crate::actions::audit::{Answer, Audit};
use crate::actions::changes::{ChangeException, ChangesBasis, ReleaseChange};
use crate::kinds::changes::facts::Exemption;
use crate::words::{count, list, short, some_of};

/// The audits, with their changes.
pub struct ChangesReport(pub VerifyReport);

fn exception_in_words(exception: &ChangeException) -> String {
    match exception {
        ChangeException::Exempt(Exemption::Bump) => "exempt: it only moves the version".into(),
        ChangeException::Exempt(Exemption::Author(author)) => format!("exempt: by {author}"),
        ChangeException::Exempt(Exemption::CleanMerge) => "needs no ticket: it only merges".into(),
        ChangeException::Unreviewed(lack) => format!("not reviewed: {lack}"),
        ChangeException::NoTicket => "no ticket".into(),
        ChangeException::LeftOut => "LEFT OUT of the record".into(),
    }
}

/// The exceptions of a change, in words. A plain change has none.
pub(super) fn exceptions_of(change: &ReleaseChange) -> Vec<String> {
    change.entry.exceptions.iter().map(exception_in_words).collect()
}

/// The exceptions of a change, and who let it through where that took a person.
fn exceptions_with_sign_offs(audit: &Audit, change: &ReleaseChange) -> Vec<String> {
    let mut words = exceptions_of(change);
    if change
        .entry
        .exceptions
        .iter()
        .any(|each| matches!(each, ChangeException::Unreviewed(_) | ChangeException::NoTicket))
    {
        let sign_offs = exceptions::of(audit).into_iter().flat_map(|exception| exception.sign_offs);
        words.extend(sign_offs.map(|each| format!("{}: {}", release::signed_by(each), each.record.body.reason)));
    }
    words
}

pub(super) fn pull_of(change: &ReleaseChange) -> String {
    change.entry.pull.map(|number| format!("#{number}")).unwrap_or_default()
}

fn basis_name(basis: ChangesBasis) -> &'static str {
    match basis {
        ChangesBasis::FirstRelease => "first-release",
        ChangesBasis::GitAlone => "git",
        ChangesBasis::RecordAlone => "record",
        ChangesBasis::Both => "git-and-record",
    }
}

impl ChangesReport {
    fn rows(&self) -> impl Iterator<Item = (&Audit, &ReleaseChange)> {
        self.0
            .audits
            .iter()
            .flat_map(|audit| audit.changes.iter().flat_map(|own| &own.rows).map(move |row| (audit, row)))
    }

    fn left_out(&self) -> Vec<String> {
        let changes = self.0.audits.iter().flat_map(|audit| &audit.changes);
        changes.flat_map(|own| own.left_out()).map(|change| short(change.commit)).collect()
    }

    /// The answer of the audits, or "no" if a record left a change out.
    pub fn answer(&self) -> Answer {
        if self.left_out().is_empty() { self.0.answer() } else { Answer::No }
    }

    /// One row for each change.
    pub fn csv(&self) -> String {
        let header = ["release", "commit", "author", "pull_request", "reviewers", "tickets", "exception", "subject"];
        let row = |(audit, change): (&Audit, &ReleaseChange)| {
            [
                audit.name(),
                change.commit.to_string(),
                change.line.as_ref().map(|line| line.author.to_string()).unwrap_or_default(),
                change.entry.pull.map(|number| number.to_string()).unwrap_or_default(),
                joined(&change.entry.reviewers),
                joined(&change.entry.tickets),
                joined(exceptions_with_sign_offs(audit, change)),
                change.line.as_ref().map(|line| line.subject.clone()).unwrap_or_default(),
            ]
        };
        table(header, self.rows().map(row))
    }

    fn notes(&self) -> Vec<String> {
        let note = |(basis, words): (ChangesBasis, &str)| {
            let of_basis =
                self.0.audits.iter().filter(|audit| audit.changes.as_ref().is_some_and(|own| own.basis == basis));
            let names: Vec<_> = of_basis.map(Audit::name).collect();
            (!names.is_empty()).then(|| format!("{}: {words}", some_of(&names)))
        };
        let notes = [
            (ChangesBasis::FirstRelease, "a first release has nothing to compare with."),
            (ChangesBasis::GitAlone, "the list is git's alone, as the criteria asked for no reviews or tickets."),
            (
                ChangesBasis::RecordAlone,
                "the list is the record's alone. To prove it complete, run this in a full clone.",
            ),
        ];
        notes.into_iter().filter_map(note).collect()
    }
}

impl Printable for ChangesReport {
    fn page(&self) -> Page {
        const COLUMNS: &[&str] = &["Release", "Commit", "Author", "Pull request", "Reviewers", "Tickets", "Exception"];
        let row = |(audit, change): (&Audit, &ReleaseChange)| {
            vec![
                audit.name(),
                short(change.commit),
                change.line.as_ref().map(|line| line.author.name.clone()).unwrap_or_default(),
                pull_of(change),
                list(&change.entry.reviewers),
                list(&change.entry.tickets),
                exceptions_with_sign_offs(audit, change).join("; "),
            ]
        };
        let (mut page, rows) = (Page::default(), self.rows().map(row).collect::<Vec<_>>());
        let changes = count(rows.len(), "change");
        page.blocks.extend((!rows.is_empty()).then_some(Block::Table(COLUMNS, rows)));
        add_failures(&mut page, self.0.failing());
        page.section("Notes", [Block::List(self.notes())]);
        let (_, tally) = self.0.tally();
        page.add(match self.left_out() {
            none if none.is_empty() => Block::Title(
                if self.answer() == Answer::Yes { Tone::Good } else { Tone::Bad },
                format!("{changes}; {tally}"),
            ),
            commits => Block::Title(
                Tone::Bad,
                format!(
                    "INCOMPLETE: the record left out {}. Ask the holder of its key how it was made.",
                    some_of(&commits)
                ),
            ),
        });
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let row = |(audit, change): (&Audit, &ReleaseChange)| {
            let mut row = json(change);
            (row["release"], row["exceptions"]) =
                (json!(audit.name()), json!(exceptions_with_sign_offs(audit, change)));
            row
        };
        let release = |audit: &Audit| {
            let source = audit.changes.as_ref().map(|own| basis_name(own.basis));
            json!({ "tag": audit.tag(), "releasable": audit.assessment.is_releasable(), "listedFrom": source })
        };
        json!({
            "verified": self.answer() == Answer::Yes,
            "releases": self.0.audits.iter().map(release).collect::<Value>(),
            "changes": self.rows().map(row).collect::<Value>(),
        })
    }
}

pub(super) fn json(change: &ReleaseChange) -> Value {
    json!({
        "commit": change.commit.to_string(),
        "author": change.line.as_ref().map(|line| &line.author),
        "subject": change.line.as_ref().map(|line| &line.subject),
        "pullRequest": change.entry.pull,
        "reviewers": change.entry.reviewers,
        "tickets": change.entry.tickets,
        "exceptions": exceptions_of(change),
    })
}
