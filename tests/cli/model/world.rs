//! What the model can do, whether in memory or with the real program.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// "Yes", or the code of the first obstacle.
pub type Answer = Result<(), String>;

/// Commits are numbered in the order in which they are made. Every site has them all.
pub type Commit = usize;

/// A repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Clone(u8),
    /// It has the hook.
    Server,
    Thief,
    /// It takes whatever it is given.
    Auditor,
}

/// A commit's signers and criteria.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    /// The number in the name of the key that decides.
    pub ci: u8,
    /// The number in the names of the two keys that sign off.
    pub people: u8,
    pub allows_failures: bool,
    pub has_baseline: bool,
    pub needs_two: bool,
}

impl Setup {
    pub fn decider(self) -> String {
        format!("ci{}", self.ci)
    }

    pub fn approvers(self) -> [String; 2] {
        ["qa", "lead"].map(|name| format!("{name}{}", self.people))
    }

    pub fn with_signers_of(self, other: Self) -> Self {
        Self { ci: other.ci, people: other.people, ..self }
    }

    pub fn signers_file(self) -> String {
        let signer = |name: &str, roles: &[&str]| {
            let key = crate::support::private_key(name).public_key().to_openssh().unwrap();
            json!({ "name": name, "key": key, "roles": roles })
        };
        let [qa, lead] = self.approvers();
        let signers = [
            signer(&self.decider(), &["decide"]),
            signer(&qa, &["approve", "override"]),
            signer(&lead, &["approve", "override"]),
        ];
        json!({ "signers": signers }).to_string()
    }

    pub fn criteria(self) -> Value {
        let mut criteria = crate::support::basic_criteria();
        criteria["tests"]["minPassRate"] = json!(if self.allows_failures { 50 } else { 100 });
        criteria["approvals"] = json!({ "required": if self.needs_two { 2 } else { 1 } });
        criteria["release"] = json!({ "bump": ["VERSION"] });
        if self.has_baseline {
            criteria["baseline"] = json!({ "maxMissingShare": 0 });
        }
        criteria
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Signature {
    Approve,
    Override,
    Withdraw,
}

pub trait World {
    /// `changed` is the one file that it changes, besides the setup.
    fn commit(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool, changed: &'static str);

    /// "Yes" if a decision is recorded, whatever its verdict. `tests` is as for `junit`.
    fn check(&mut self, site: Site, commit: Commit, key: &str, tests: &'static str) -> Answer;

    fn sign(&mut self, site: Site, signature: Signature, commit: Commit, key: &str) -> Answer;

    fn status(&mut self, site: Site, commit: Commit) -> Answer;

    fn tag(&mut self, site: Site, name: &str, commit: Commit, key: Option<&str>) -> Answer;

    fn tag_by_hand(&mut self, site: Site, name: &str, commit: Commit);

    /// Does nothing if there is no such tag.
    fn delete_tag(&mut self, site: Site, name: &str);

    fn fetch(&mut self, site: Site);

    /// Whether it sent anything.
    fn sync(&mut self, site: Site) -> bool;

    /// What the pre-push hook says.
    fn may_push(&mut self, site: Site, name: &str) -> Answer;

    /// What the server says.
    fn push(&mut self, site: Site, name: &str) -> Answer;

    /// What `verify` says of each tag.
    fn audit(&mut self, site: Site) -> BTreeMap<String, Answer>;

    /// Makes the site a new clone of the server, with its tags.
    fn clone_afresh(&mut self, site: Site);

    /// Adds one site's records and this tag to another's, past every hook.
    fn smuggle(&mut self, from: Site, to: Site, name: &str);

    /// Signs a record of a kind that no version knows.
    fn sign_unknown(&mut self, site: Site, commit: Commit, key: &str);
}
