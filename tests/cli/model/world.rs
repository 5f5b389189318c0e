//! The repositories of one history, and what the model knows to be true of them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::*;

/// The key that the thief holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loot {
    Nothing,
    KeyOfCi,
    /// It had every role, and was removed after the first release.
    RemovedKey,
    /// It may approve and override, and either takes two people.
    OneOfTwo,
}

/// The terms that the team has agreed.
#[derive(Debug, Clone)]
pub struct Agreed {
    pub decider: String,
    pub approvers: Vec<String>,
    pub quorum: usize,
    pub always: bool,
    pub min_count: u64,
}

/// A release of the team's whose entry the server has.
#[derive(Debug, Clone)]
pub struct Published {
    pub name: String,
    pub commit: String,
}

pub struct World {
    pub random: fastrand::Rng,
    pub loot: Loot,
    pub stolen: String,
    pub is_guarded: bool,
    pub agreed: Agreed,
    pub root: String,
    pub clones: [Scratch; 2],
    pub thief: Scratch,
    pub auditor: Scratch,
    pub published: Vec<Published>,
    /// The trees that the team has withdrawn, by the name of that release.
    pub withdrawn: BTreeMap<String, Vec<String>>,
    /// The commits that the thief made, and whether CI's key alone could have released each.
    pub stolen_commits: BTreeMap<String, bool>,
    /// The commits that a quorum of the team has signed off for production.
    pub approved: BTreeSet<String>,
    /// How many times that quorum has overridden production's rules for each commit.
    pub overridden: BTreeMap<String, usize>,
    pub is_frozen: bool,
    /// Every commit's change is another, and every new line's number is higher.
    pub counter: u64,
    pub tally: BTreeSet<&'static str>,
    story: Vec<String>,
}

impl Agreed {
    pub fn criteria(&self) -> Value {
        let mut criteria = basic_criteria();
        criteria["tests"]["minCount"] = json!(self.min_count);
        criteria["approvals"] = json!({ "required": self.quorum, "always": self.always });
        criteria["release"] = json!({ "bump": ["VERSION"] });
        criteria["environments"] =
            json!({ "staging": {}, "production": { "after": ["staging"], "approvals": self.quorum } });
        criteria
    }

    pub fn write(&self, clone: &Scratch, with_every_role: &[&str]) {
        let signer = |name: &str, roles: &[&str]| json!({ "name": name, "key": private_key(name).public_key().to_openssh().unwrap(), "roles": roles });
        let mut signers = vec![signer(&self.decider, &["decide", "deploy"])];
        signers.extend(self.approvers.iter().map(|name| signer(name, &["approve", "override"])));
        signers.extend(with_every_role.iter().map(|name| signer(name, &["decide", "approve", "override", "deploy"])));
        clone.write(".release-gate/signers.json", json!({ "signers": signers }).to_string());
        clone.criteria(&self.criteria());
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (loot, stolen) =
            [(Loot::Nothing, ""), (Loot::KeyOfCi, "ci"), (Loot::RemovedKey, "old"), (Loot::OneOfTwo, "cy")]
                [seed as usize % 4];
        let agreed = Agreed {
            decider: "ci".into(),
            approvers: ["ann", "bob", "cy"].map(String::from).into(),
            quorum: if loot == Loot::OneOfTwo { 2 } else { random.usize(1..3) },
            always: random.u8(..3) == 0,
            min_count: 1,
        };
        let first = Scratch::repository();
        agreed.write(&first, &["old"]);
        first.write("VERSION", "0.0.0\n");
        let (root, server) = (first.commit(), first.server());
        let is_guarded = random.u8(..4) == 0;
        if is_guarded {
            server.run("hooks install --server").ok();
        }
        let [second, thief, auditor] = ["second", "thief", "auditor"].map(|name| first.fresh_clone(name));
        first.tests("a b c");
        first.check_as("ci").says("Started the ledger");
        first.run("sync").ok();
        let mut world = Self {
            story: vec![format!("seed {seed}: {loot:?}, guarded: {is_guarded}, {agreed:?}")],
            random,
            loot,
            stolen: stolen.into(),
            is_guarded,
            agreed,
            root,
            clones: [first, second],
            thief,
            auditor,
            published: Vec::new(),
            withdrawn: BTreeMap::new(),
            stolen_commits: BTreeMap::new(),
            approved: BTreeSet::new(),
            overridden: BTreeMap::new(),
            is_frozen: false,
            counter: 0,
            tally: BTreeSet::new(),
        };
        assert!(world.release_on_main());
        world.agree(world.agreed.clone());
        world
    }

    pub fn note(&mut self, line: String) {
        self.story.push(line);
    }

    pub fn next(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}

impl Drop for World {
    #[expect(clippy::print_stderr, reason = "a failing seed is no use without its steps")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.story.join("\n"));
        }
    }
}

/// The code of the first obstacle. `None` for a yes.
pub fn code_in(audit: &Value) -> Option<String> {
    audit["obstacles"][0]["code"].as_str().map(str::to_owned)
}
