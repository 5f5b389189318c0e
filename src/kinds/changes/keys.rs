//! The criteria on how changes came in.

use crate::kinds::shared::direction::{holds_all, undo_if, undo_if_higher};
use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::shared::mistakes::Mistakes;

sections! {
    /// What each commit since the last release must have.
    pub struct Changes {
        /// How many people, other than its authors, must have approved its pull request.
        #[schemars(range(min = 1))]
        pub min_reviewers: Option<u64>,
        /// The projects of which it must name a ticket, such as `SHOP` for SHOP-12.
        pub tickets: Vec<String>,
        /// Authors whose changes need neither.
        pub exempt: Vec<Exempt>,
    }
}

entries! {
    /// One author, such as a dependency bot.
    pub struct Exempt {
        /// The login that opens the pull requests. With no `minReviewers`, a commit's own name or address will do.
        pub author: String,
        /// All that such a change may touch.
        #[schemars(length(min = 1))]
        pub paths: Vec<String>,
    }
}

impl Changes {
    pub(super) fn has_gates(&self) -> bool {
        self.min_reviewers.is_some() || !self.tickets.is_empty()
    }

    pub(super) fn validate(&self, found: &mut Mistakes) {
        for (index, project) in self.tickets.iter().enumerate() {
            let is_key = project.starts_with(char::is_alphabetic)
                && project.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            found.add_if(
                !is_key,
                format!("changes.tickets.{index}"),
                "must be a project's key, such as SHOP for SHOP-12",
            );
        }
        for (index, exempt) in self.exempt.iter().enumerate() {
            found.add_if(exempt.author.trim().is_empty(), format!("changes.exempt.{index}.author"), "is empty");
            found.check_patterns(&format!("changes.exempt.{index}.paths"), &exempt.paths);
        }
    }

    pub(super) fn undo_tightenings(&mut self, before: &Self) {
        undo_if_higher(&mut self.min_reviewers, &before.min_reviewers);
        let takes_no_more = !self.tickets.is_empty() && holds_all(&before.tickets, &self.tickets);
        undo_if(takes_no_more || before.tickets.is_empty(), &mut self.tickets, &before.tickets);
        let was_exempt = |now: &Exempt| {
            before.exempt.iter().any(|then| then.author == now.author && holds_all(&then.paths, &now.paths))
        };
        undo_if(!before.has_gates() || self.exempt.iter().all(was_exempt), &mut self.exempt, &before.exempt);
    }
}
