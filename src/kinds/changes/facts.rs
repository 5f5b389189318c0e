//! What is kept of each commit and pull request. It is stored, so it holds no title, message or address.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::evidence::facts::is_default;
use crate::kinds::shared::stored::stored;
use crate::repo::{Id, hex_id};

stored! {
    /// How the commits of one check came in.
    pub struct Facts {
        pub listing: Listing as "changesListing",
        /// The commits since the last release, nearest first.
        pub commits: Vec<Commit> as "commits",
        pub pulls: Vec<Pull> as "pulls",
    }
}

/// Whether the commits could be listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Listing {
    #[default]
    Unknown,
    NothingToCompare,
    Whole,
}

/// One commit since the last release.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    #[serde(with = "hex_id")]
    pub id: Id,
    /// The pull request that it came through, as an index into `Facts::pulls`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pull: Option<usize>,
    /// It may have been rebased in with that pull request, whose own commits the clone lacked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_in_doubt: bool,
    /// The tickets that its message or its pull request names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tickets: BTreeSet<String>,
    /// An exemption is only looked for if the commit would otherwise fail a gate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exemption: Option<Exemption>,
}

/// Why a commit needs less than the others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exemption {
    Bump,
    /// It is by this author, as `changes.exempt` names them.
    Author(String),
    /// It needs no ticket, because it changes nothing of its own.
    CleanMerge,
}

/// A pull request that was merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    /// The login of each person who approved it, and whether that approval counts.
    pub approvals: Vec<(String, ApprovalStatus)>,
}

/// Whether an approval counts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalStatus {
    Counts,
    ByAuthor,
    ByBot,
    CannotWrite,
    Dismissed,
    AfterMerge,
    EditedSince,
    RightsUnknown,
    CodeUnknown,
}

impl ApprovalStatus {
    fn is_in_doubt(self) -> bool {
        matches!(self, Self::RightsUnknown | Self::CodeUnknown)
    }

    /// The rest of a sentence that starts with the login.
    fn in_words(self) -> &'static str {
        match self {
            Self::Counts => "approved it",
            Self::ByAuthor => "is one of its authors",
            Self::ByBot => "is a bot",
            Self::CannotWrite => "is not shown as able to write",
            Self::Dismissed => "had the approval dismissed",
            Self::AfterMerge => "approved it after the merge",
            Self::EditedSince => "approved it before it was edited",
            Self::RightsUnknown => "approved it, and the export does not say whether they can write",
            Self::CodeUnknown => "approved it, and nothing here shows that it was this very code",
        }
    }
}

impl Pull {
    /// The logins of those whose approval counts.
    pub fn reviewers(&self) -> Vec<&str> {
        self.approvals
            .iter()
            .filter(|(_, status)| *status == ApprovalStatus::Counts)
            .map(|(login, _)| login.as_str())
            .collect()
    }
}

/// What a commit lacks, in words.
pub struct Shortfall {
    pub text: String,
    /// The evidence cannot tell, so the commit may have enough reviewers after all.
    pub is_in_doubt: bool,
}

impl Facts {
    /// The pull request that the commit came through, or may have.
    pub fn pull_of(&self, commit: &Commit) -> Option<&Pull> {
        self.pulls.get(commit.pull?)
    }

    /// What the commit lacks. `None` if it has `least` reviewers, or needs none.
    pub fn lacks_review(&self, commit: &Commit, least: u64) -> Option<Shortfall> {
        if matches!(commit.exemption, Some(Exemption::Bump | Exemption::Author(_))) {
            return None;
        }
        let Some(pull) = self.pull_of(commit) else {
            return Some(Shortfall {
                text: "it came through no pull request of the export".into(),
                is_in_doubt: false,
            });
        };
        let counted = pull.reviewers().len() as u64;
        let doubtful = pull.approvals.iter().filter(|(_, status)| status.is_in_doubt()).count() as u64;
        let is_in_doubt = counted + doubtful >= least;
        if commit.is_in_doubt {
            let text = format!("it may have come with #{}, whose own commits are not in this clone", pull.number);
            return Some(Shortfall { text, is_in_doubt });
        }
        let others = pull.approvals.iter().filter(|(_, status)| *status != ApprovalStatus::Counts);
        let others: String = others.map(|(login, status)| format!("; {login} {}", status.in_words())).collect();
        let text = format!("#{} has {}{others}", pull.number, crate::words::count(counted, "reviewer"));
        (counted < least).then_some(Shortfall { text, is_in_doubt })
    }
}

impl Commit {
    /// Whether it needs a ticket, and names none.
    pub fn lacks_ticket(&self) -> bool {
        self.tickets.is_empty() && self.exemption.is_none()
    }
}
