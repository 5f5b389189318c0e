//! What an auditor should know of a release, in words.

use super::obstacles::{barred, ignored_lines};
use crate::ledger::Withdrawn;
use crate::record::entry::LiftedBy;
use crate::release::{Assessment, Remark};
use crate::words::{moment, short, some_of};

/// The ignored lines of the commit's note, and then the remarks.
pub fn notes(assessment: &Assessment) -> Vec<String> {
    let ignored = assessment.ignored.iter();
    let ignored = ignored.map(|(&why, &lines)| format!("Ignored in the note: {}.", ignored_lines(why, lines)));
    ignored.chain(assessment.remarks.iter().map(in_words)).collect()
}

/// A remark in whole sentences, which are not yet escaped.
pub fn in_words(remark: &Remark) -> String {
    match remark {
        Remark::TrustStartsHere => {
            "Trust starts here, so this is the commit that the maintainers should name for --trust.".into()
        }
        Remark::OnFreshRoot { root, earlier } => format!(
            "Break in trust: it stands on {}, which --trust pins, and no signature leads there from the earlier root {}.",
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
        Remark::BeforeLedger { format } => {
            format!("It is from before the ledger, and was judged by the rules of version 0.{format}.0.")
        }
        Remark::NoEntry => "The tag has no entry in the ledger yet, so it was judged as if it were made now. \
                            `release-gate sync` enters it, with any signer's key."
            .into(),
        Remark::KeptLineCriteria => {
            "It is a patch of an older line, and kept that line's criteria. Today's are stricter.".into()
        }
        Remark::AuthorsNotLookedAt => "This clone lacks the history, so the authors were not looked at again. The \
                                       signer of the entry answers for `approvals.notAuthors`."
            .into(),
        Remark::CouldFollowHighest => "It is no release. It could be one, above the highest so far.".into(),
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
        Remark::Lifted(Withdrawn { body, lifted_by, .. }) => {
            let lift = |LiftedBy { by, .. }: &LiftedBy| {
                format!("{} lifted that on {}: {}", by.signer, moment(by.time), by.reason)
            };
            let lifts: Vec<_> = lifted_by.iter().map(lift).collect();
            format!(
                "It was withdrawn by {} on {} ({}). {}",
                body.signer,
                moment(body.time),
                body.reason,
                lifts.join(" ")
            )
        }
        Remark::WithdrawalIgnored { signer } => {
            format!("A withdrawal in the name of {signer} is ignored: its key was removed, or lacks the role.")
        }
        Remark::LiftIgnored { signer } => {
            format!("A lift in the name of {signer} is ignored: its key was removed, or lacks the role.")
        }
    }
}
