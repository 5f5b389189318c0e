//! What an auditor should know of a release, in words.

use super::obstacles::{barred, ignored_lines};
use crate::trust::{Assessment, Remark};
use crate::words::{moment, short, some_of};

/// The ignored lines of the commit's note, and then the remarks.
pub fn notes(assessment: &Assessment) -> Vec<String> {
    let ignored = assessment.entry.ignored.iter();
    let ignored = ignored.map(|(&why, &lines)| format!("Ignored in the note: {}.", ignored_lines(why, lines)));
    ignored.chain(assessment.remarks.iter().map(in_words)).collect()
}

/// In whole sentences, not yet escaped.
pub fn in_words(remark: &Remark) -> String {
    match remark {
        Remark::TrustStartsHere => {
            "Trust starts here, so this is the commit that the maintainers should name for --trust.".into()
        }
        Remark::OnFreshRoot { root, earlier } => format!(
            "Break in trust: it stands on {}, which --trust names, and no chain leads there from the earlier root {}.",
            short(root),
            short(earlier)
        ),
        Remark::OnEarlierRoot { root, fresh } => {
            format!(
                "It stands on the earlier root {}, from before the break in trust at {}.",
                short(root),
                short(fresh)
            )
        }
        Remark::CopiesSigners { of } => format!("It copies the signers of {of}, and was judged by them."),
        Remark::Unpinned => "The tag is unpinned: it was not made by `release-gate tag`, so it names no record.".into(),
        Remark::PinDoesNotRule => "The decision that the tag names no longer rules.".into(),
        Remark::ReleaseRecordAbsent => {
            "The release record that the tag names is not in this clone, so it was judged as if it had none.".into()
        }
        Remark::KeyRemovedElsewhere { signer, by } => {
            format!("The key of {signer} was removed in {by}, on another branch. Check that this release came first.")
        }
        Remark::OlderRules { gates } => {
            format!("It was decided under older rules. Today's give another result for {}.", some_of(gates))
        }
        Remark::OlderQuorum => "It was signed off under the rules of version 0.1.0, where each key counted as an \
                                approver and one override was enough. Today it would need more signers."
            .into(),
        Remark::SignOffBarred { signer, bar } => format!("A sign-off does not count: {}.", barred(signer, bar)),
        Remark::DatedBeforeDecision { signer } => {
            format!("The sign-off of {signer} is dated before the decision that it signs, so a clock was wrong.")
        }
        Remark::DatedInFuture { signer } => {
            format!("The sign-off of {signer} is dated in the future, so a clock is wrong.")
        }
        Remark::OlderReaders { verdict } => format!(
            "Its original files are unchanged, but an older version read them. Today's reads them otherwise, and gives {}.",
            verdict.name()
        ),
        Remark::FromFacts(words) => words.clone(),
        Remark::ApprovedOver { tag } => format!("Its decision passed over {tag}, and an approval allowed that."),
        Remark::PassedOverInFormat1 { tag } => format!("Its decision passed over {tag}, as version 0.1.0 allowed."),
        Remark::Lifted { withdrawn, by } => format!(
            "It was withdrawn by {} on {} ({}). {} lifted that on {}: {}",
            withdrawn.signer,
            moment(withdrawn.time),
            withdrawn.reason,
            by.signer,
            moment(by.time),
            by.reason
        ),
        Remark::WithdrawalIgnored { signer } => {
            format!("A withdrawal in the name of {signer} is ignored: its key was removed, or lacks the role.")
        }
        Remark::LiftIgnored { signer } => {
            format!("A lift in the name of {signer} is ignored: its key was removed, or lacks the role.")
        }
    }
}
