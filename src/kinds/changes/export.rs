//! Merged pull requests, as `gh pr list --json` and the APIs of GitLab and Gitea give them.
//!
//! One set of structs takes all three, so nothing has to guess the forge. Pages may simply follow each other.

use std::io::Read;

use encoding_rs::UTF_8;
use jiff::Timestamp;
use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::evidence::format::invalid_json;
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::repo::{Id, parse_id};
use crate::words::fold;

/// What is taken from one file.
#[derive(Default)]
pub struct ReviewsExport(pub Vec<MergedPull>);

impl Content for ReviewsExport {
    fn distrust(&mut self, _: bool) {
        self.0 = Vec::new();
    }
}

/// One merged pull request, in the same form for every forge.
pub struct MergedPull {
    pub number: u64,
    /// The last commit that merging it put on the target branch.
    pub merge: Id,
    pub head: Option<Id>,
    /// The commit at which it left the target branch.
    pub fork: Option<Id>,
    pub merged_at: Option<Timestamp>,
    pub opener: Person,
    /// `None` if the export does not list them.
    pub commits: Option<Vec<ListedCommit>>,
    /// Its title and its branch.
    pub names: [String; 2],
    /// Its reviews, oldest first.
    pub reviews: Vec<Review>,
}

/// A commit of a pull request.
pub struct ListedCommit {
    pub id: Option<Id>,
    pub subject: String,
    pub authors: Vec<Person>,
}

/// An approval, or a review that takes one back.
pub struct Review {
    pub by: Person,
    pub state: ReviewState,
    pub commit: Option<Id>,
    /// The forge says that the changes were edited since.
    pub is_stale: bool,
    pub can_write: Option<bool>,
    pub time: Option<Timestamp>,
}

/// What a review says. A mere comment is no review here.
#[derive(Clone, Copy, PartialEq)]
pub enum ReviewState {
    Approved,
    Dismissed,
    ChangesRequested,
}

macro_rules! objects {
    ($($object:item)*) => {$(
        #[derive(Default, Clone, Deserialize)]
        #[serde(default)]
        $object
    )*};
}

objects! {
    /// An account, or the author of a commit.
    pub struct Person {
        login: Option<String>,
        username: Option<String>,
        #[serde(alias = "full_name")]
        pub name: Option<String>,
        pub email: Option<String>,
        #[serde(alias = "bot")]
        is_bot: Option<bool>,
    }
    struct RawPull {
        #[serde(alias = "iid")]
        number: Option<u64>,
        title: Option<String>,
        state: Option<String>,
        merged: Option<bool>,
        #[serde(alias = "mergedAt")]
        merged_at: Option<String>,
        #[serde(rename = "mergeCommit")]
        merge_commit: Option<CommitPointer>,
        merge_commit_sha: Option<String>,
        squash_commit_sha: Option<String>,
        #[serde(alias = "headRefOid")]
        sha: Option<String>,
        #[serde(alias = "headRefName")]
        source_branch: Option<String>,
        head: Option<Head>,
        merge_base: Option<String>,
        diff_refs: Option<DiffRefs>,
        #[serde(alias = "user")]
        author: Option<Person>,
        commits: Option<Commits>,
        reviews: Option<Vec<RawReview>>,
        approved_by: Option<Vec<Approval>>,
        approvals: Option<Approvals>,
        versions: Option<Vec<Version>>,
    }
    struct CommitPointer { oid: Option<String> }
    struct Head { sha: Option<String>, label: Option<String> }
    struct DiffRefs { base_sha: Option<String> }
    struct Approvals { approved_by: Option<Vec<Approval>> }
    struct Approval { user: Person, approved_at: Option<String> }
    struct Version { head_commit_sha: Option<String>, created_at: Option<String> }
    struct RawCommit {
        #[serde(alias = "oid", alias = "id")]
        sha: Option<String>,
        #[serde(alias = "messageHeadline")]
        title: Option<String>,
        commit: Option<Message>,
        authors: Option<Vec<Person>>,
        author: Option<Person>,
        author_name: Option<String>,
        author_email: Option<String>,
    }
    struct Message { message: String }
    struct RawReview {
        #[serde(alias = "user")]
        author: Option<Person>,
        state: String,
        commit: Option<CommitPointer>,
        commit_id: Option<String>,
        #[serde(alias = "authorAssociation")]
        author_association: Option<String>,
        #[serde(alias = "authorCanPushToRepository")]
        official: Option<bool>,
        dismissed: bool,
        stale: bool,
        #[serde(alias = "submittedAt")]
        submitted_at: Option<String>,
    }
}

/// A pull request's commits. Some APIs give only how many there are.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Commits {
    Listed(Vec<RawCommit>),
    Counted(#[expect(dead_code, reason = "it only has to parse")] u64),
}

impl Person {
    /// The folded login. `gh` writes a bot's as `app/NAME`, which becomes `NAME[bot]`, as the APIs have it.
    pub fn login(&self) -> String {
        let login = fold(self.login.as_ref().or(self.username.as_ref()).map_or("", String::as_str));
        login.strip_prefix("app/").map_or(login.clone(), |name| format!("{name}[bot]"))
    }

    pub(super) fn is_bot(&self) -> bool {
        const OF_FORGES: [&str; 3] = ["github-actions", "gitea-actions", "forgejo-actions"];
        let login = self.login();
        let is_gitlab_token = (login.starts_with("project_") || login.starts_with("group_")) && login.contains("_bot");
        self.is_bot == Some(true) || login.ends_with("[bot]") || is_gitlab_token || OF_FORGES.contains(&login.as_str())
    }
}

fn id(digits: &Option<String>) -> Option<Id> {
    parse_id(digits.as_ref()?)
}

fn time(text: &Option<String>) -> Option<Timestamp> {
    text.as_ref()?.parse().ok()
}

/// Reads the export, and keeps the pull requests that were merged.
pub fn read(source: impl Read, report: &mut Report<ReviewsExport>) -> Result<(), Problem> {
    let bytes = Stream::decoding(source, UTF_8).whole(limits::EXPORT_BYTES, "export only the recent pull requests")?;
    report.keep(memchr::memchr_iter(b'{', &bytes).count() * 500, 1)?;
    let pages = serde_json::Deserializer::from_slice(&bytes);
    let invalid = |error| invalid_json("pull requests'", &error);
    let pulls: Vec<RawPull> = match bytes.trim_ascii_start().starts_with(b"[") {
        true => pages.into_iter().collect::<Result<Vec<Vec<_>>, _>>().map_err(invalid)?.into_iter().flatten().collect(),
        false => pages.into_iter().collect::<Result<_, _>>().map_err(invalid)?,
    };
    for pull in pulls {
        let number = pull.number.ok_or_else(|| {
            Problem::new(
                "this is no list of pull requests, as one has no number; look at the log of the step that exports them",
            )
        })?;
        report.content.0.extend(pull.merged(number)?);
    }
    report.format = Some("reviews");
    Ok(())
}

impl RawPull {
    /// Where the export does not say that it is unmerged, it counts as merged.
    fn was_merged(&self) -> bool {
        if let Some(merged) = self.merged {
            return merged;
        }
        self.merged_at.is_some() || self.state.as_deref().is_none_or(|state| fold(state) == "merged")
    }

    fn merged(self, number: u64) -> Result<Option<MergedPull>, Problem> {
        if !self.was_merged() {
            return Ok(None);
        }
        let lacks = |what: &str| {
            Problem::new(format!(
                "pull request {number} has no {what}; export the fields that the manual's page on changes lists"
            ))
        };
        let head = id(&self.sha).or(self.head.as_ref().and_then(|head| id(&head.sha)));
        // GitLab names no commit for a fast-forward.
        let is_of_gitlab = self.approved_by.is_some() || self.approvals.is_some();
        let merge = self.merge_commit.as_ref().and_then(|merge| id(&merge.oid)).or(id(&self.merge_commit_sha));
        let merge = merge.or(id(&self.squash_commit_sha)).or(head.filter(|_| is_of_gitlab));
        let merge = merge.ok_or_else(|| lacks("merge commit"))?;
        let gitlab_approvals = self.approved_by.or(self.approvals.map(|all| all.approved_by.unwrap_or_default()));
        let versions = self.versions.unwrap_or_default();
        let mut reviews: Vec<_> = match (gitlab_approvals, self.reviews) {
            (Some(approvals), _) => approvals.into_iter().map(|each| each.review(&versions)).collect(),
            (None, Some(reviews)) => reviews.into_iter().filter_map(RawReview::review).collect(),
            (None, None) => return Err(lacks("list of reviews")),
        };
        reviews.sort_by_key(|review| review.time);
        let branch = self.source_branch.or(self.head.and_then(|head| head.label));
        Ok(Some(MergedPull {
            number,
            merge,
            head,
            fork: id(&self.merge_base).or(self.diff_refs.and_then(|refs| id(&refs.base_sha))),
            merged_at: time(&self.merged_at),
            opener: self.author.ok_or_else(|| lacks("author"))?,
            commits: match self.commits {
                Some(Commits::Listed(commits)) => Some(commits.into_iter().map(RawCommit::listed).collect()),
                Some(Commits::Counted(_)) | None => None,
            },
            names: [self.title, branch].map(Option::unwrap_or_default),
            reviews,
        }))
    }
}

impl RawCommit {
    fn listed(self) -> ListedCommit {
        let in_git = Person { name: self.author_name, email: self.author_email, ..Person::default() };
        let message = self.title.or(self.commit.map(|commit| commit.message)).unwrap_or_default();
        let authors = self.authors.into_iter().flatten().chain(self.author).chain([in_git]).collect();
        ListedCommit { id: id(&self.sha), subject: message.lines().next().unwrap_or_default().to_owned(), authors }
    }
}

impl RawReview {
    fn review(self) -> Option<Review> {
        let state = match self.state.to_uppercase().as_str() {
            "APPROVED" if !self.dismissed => ReviewState::Approved,
            "APPROVED" | "DISMISSED" => ReviewState::Dismissed,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            _ => return None,
        };
        let is_of_team = |association: String| ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association.as_str());
        Some(Review {
            by: self.author?,
            state,
            commit: self.commit.and_then(|commit| id(&commit.oid)).or(id(&self.commit_id)),
            is_stale: self.stale,
            can_write: self.official.or(self.author_association.map(is_of_team)),
            time: time(&self.submitted_at),
        })
    }
}

impl Approval {
    /// GitLab does not say which commit was approved, but it says when each was pushed. It lets only members approve.
    fn review(self, versions: &[Version]) -> Review {
        let approved = time(&self.approved_at);
        let before = versions
            .iter()
            .filter(|version| time(&version.created_at).zip(approved).is_some_and(|(pushed, at)| pushed <= at));
        let version =
            if let [only] = versions { Some(only) } else { before.max_by_key(|version| time(&version.created_at)) };
        let commit = version.and_then(|version| id(&version.head_commit_sha));
        Review {
            by: self.user,
            state: ReviewState::Approved,
            commit,
            is_stale: false,
            can_write: Some(true),
            time: approved,
        }
    }
}
