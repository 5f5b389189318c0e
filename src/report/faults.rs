//! Why the ledger does not admit an entry, in words.

use super::deployments::{freeze_in_words, lack_in_words};
use super::obstacles::{Wording, said};
use crate::criteria;
use crate::ledger::Fault;
use crate::record::signers;
use crate::terms::ProjectName;
use crate::words::{count, list};

const AGAIN: &str = "Sign it again with a current key. For a release, run `release-gate check` on its commit.";

fn path_of(project: &ProjectName) -> String {
    project.as_deref().map_or(criteria::PATH.to_owned(), criteria::project_path)
}

pub(super) fn wording(fault: &Fault) -> Wording {
    match fault {
        Fault::Unreadable => said("its entry cannot be read", AGAIN),
        Fault::NeedsUpgrade(_) => {
            said("its entry is in a format that this version does not know", "Upgrade release-gate.")
        }
        Fault::Key => said("its entry is not signed by a key that had the role at that point", AGAIN),
        Fault::KeyOfDecision => said(
            "its decision is not signed by a key that had the role `decide` at that point",
            "Run `release-gate check` on it again, with a current key.",
        ),
        Fault::LacksQuorum => said("its entry lacks the quorum of signers that it takes", "Have more of them sign it."),
        Fault::CountedAlready => said("its entry has counted already", "Nothing needs doing."),
        Fault::OtherLedger => said("its entry follows a start other than this ledger's", AGAIN),
        Fault::SecondStart => said(
            "its entry starts trust afresh, and is not pinned here",
            "Only if the maintainers confirm its id, give that to --trust.",
        ),
        Fault::StaleProposal => said(
            "the terms have changed since its approvals were signed",
            "Merge that change, and have the result approved again.",
        ),
        Fault::NothingToAnswer => {
            said("its entry answers something that is not in force, or not in the ledger", "Nothing needs doing.")
        }
        Fault::Frozen(freeze) => {
            said(freeze_in_words(freeze), "Wait, or have an approver run `release-gate freeze --lift`.")
        }
        Fault::Undeployable(lacks) => {
            said(list(lacks.iter().map(lack_in_words)), "`release-gate deploy --dry-run` says more.")
        }
        Fault::NoProject => said(format!("{}: there are no valid criteria", criteria::PATH), "Restore that file."),
        Fault::TooFewApprovers { project, required, able } => said(
            format!(
                "{}: an `approvals` asks for {}, and the signers in {} can give only {able}",
                path_of(project),
                count(*required, "approval"),
                signers::PATH
            ),
            "Add a signer with the role `approve`, or ask for fewer. Otherwise nobody could ever give them.",
        ),
        Fault::PatternsOverlap { one, other } => said(
            format!("{} and {}: one tag could match the `release.tags` of both", path_of(one), path_of(other)),
            "Give each project a pattern of its own, such as `api-v*`.",
        ),
        Fault::NameMismatch => said(
            "its name does not match its project's agreed `release.tags`",
            "Choose a name that does, or have the new pattern approved first.",
        ),
        Fault::NameTaken => {
            said("its name is in the ledger already, for good", "Delete the tag, and choose another name.")
        }
        Fault::NotSignedOff => said(
            "it lacks the sign-offs that its verdict or the terms ask for",
            "`release-gate status` says who can give them.",
        ),
    }
}
