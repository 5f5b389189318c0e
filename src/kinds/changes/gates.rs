//! The gates on reviews and tickets, and the headline figures.

use super::facts::{Facts, Listing};
use super::keys::Changes;
use crate::evidence::EvidenceRole;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::{Cause, Gate};
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::words::{count, short};

/// All that the gates may look at.
pub struct View<'a> {
    pub facts: &'a Facts,
    /// Some of the export is missing or broken.
    pub is_partial: bool,
}

pub const DECLARATIONS: &[&Declaration] = &[&REVIEWED_CHANGES, &CHANGE_TICKETS];

/// The gates that the criteria state.
pub fn checks<'k, 'v>(keys: &Changes) -> Vec<Check<'k, View<'v>>> {
    let tickets = (!keys.tickets.is_empty()).then(|| change_tickets(&keys.tickets));
    keys.min_reviewers.map(reviewed_changes).into_iter().chain(tickets).collect()
}

/// Runs `judge` if the commits could be listed. A gate that fails on a partial export is only not checked.
fn over_commits(view: &View, gate: Gate, judge: impl FnOnce(Gate) -> Gate) -> Gate {
    let gate = match view.facts.listing {
        Listing::Unknown => {
            return gate.not_checked("the commits are not known", "Run this in a clone that has its history.").moot();
        }
        Listing::NothingToCompare => {
            return gate.nothing_to_measure("This is a first release, or it is yet to be merged.").moot();
        }
        Listing::Whole => judge(gate),
    };
    if gate.is_met() || !view.is_partial {
        return gate;
    }
    let gate = Gate { items: Vec::new(), ..gate };
    gate.not_checked("no whole export of the pull requests", "Export them to where `inputs.reviews` says.")
        .because_of(Cause::Evidence)
}

const REVIEWED_CHANGES: Declaration = Declaration {
    id: "reviewed-changes",
    title: "Reviewed changes",
    runs: Runs::IfStated("changes.minReviewers"),
    effect: Effect::Block,
    reads: Some(EvidenceNeeded::any(EvidenceRole::REVIEWS)),
    version: 1,
    rule: "Each commit since the last release came through a pull request that enough people, other than its authors, approved as it was merged.",
};

fn reviewed_changes<'k, 'v>(least: u64) -> Check<'k, View<'v>> {
    const CURE: &str =
        "If these were reviewed, export more pull requests. Otherwise someone must read them, and override.";
    const DOUBT: &str = "Fetch the pull requests' own commits, as with \
                         `git fetch origin '+refs/pull/*/head:refs/remotes/pull/*'`, and export all that the manual \
                         lists. Or have someone read them, and approve.";
    REVIEWED_CHANGES.check(format!("each change has {}", count(least, "reviewer")), move |view: &View, gate| {
        over_commits(view, gate, |gate| {
            let (mut items, mut unreviewed) = (Vec::new(), 0);
            for commit in &view.facts.commits {
                let Some(lack) = view.facts.lacks_review(commit, least) else { continue };
                unreviewed += usize::from(!lack.is_in_doubt);
                items.push(format!("{}: {}", short(commit.id), lack.text));
            }
            let all = count(view.facts.commits.len(), "commit");
            match (unreviewed, items.len()) {
                (0, 0) => gate.judge(true, format!("all of {all}"), ""),
                (0, in_doubt) => {
                    gate.not_checked(format!("the export cannot tell for {in_doubt} of {all}"), DOUBT).items(items)
                }
                _ => gate.judge(false, format!("{unreviewed} of {all} not reviewed"), CURE).items(items),
            }
        })
    })
}

const CHANGE_TICKETS: Declaration = Declaration {
    id: "change-tickets",
    title: "Tickets of changes",
    runs: Runs::IfStated("changes.tickets"),
    effect: Effect::Block,
    reads: None,
    version: 1,
    rule: "Each commit since the last release names a ticket in its message, or in its pull request's title or branch.",
};

fn change_tickets<'k, 'v>(projects: &[String]) -> Check<'k, View<'v>> {
    const CURE: &str =
        "Name the ticket in the pull request's title, and export again. Otherwise someone must override.";
    CHANGE_TICKETS.check(format!("each change names a ticket of {}", projects.join(" or ")), |view: &View, gate| {
        over_commits(view, gate, |gate| {
            let lacking = view.facts.commits.iter().filter(|commit| commit.lacks_ticket());
            let items: Vec<_> = lacking.map(|commit| format!("{} names no ticket", short(commit.id))).collect();
            let found = format!("{} of {} with none", items.len(), count(view.facts.commits.len(), "commit"));
            gate.judge(items.is_empty(), found, CURE).items(items)
        })
    })
}

figures! {
    /// How the release's commits came in.
    pub struct Commits {
        pub commits: u64,
        pub pull_requests: u64,
    }
}

/// `None` unless the commits were listed.
pub fn summary(view: &View) -> Option<Commits> {
    let Facts { listing, commits, pulls } = view.facts;
    (*listing == Listing::Whole).then_some(Commits { commits: commits.len() as u64, pull_requests: pulls.len() as u64 })
}

impl HeadlineFigures for Option<Commits> {
    fn is_left_out(&self) -> bool {
        self.is_none()
    }

    fn in_words(&self) -> Option<String> {
        self.as_ref().map(|each| format!("{}, with {}", each.commits, count(each.pull_requests, "pull request")))
    }
}
