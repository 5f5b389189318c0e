//! Deployments and freezes, honest and forged. Nothing reaches an environment without what its terms asked for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::world::{Published, World};
use crate::support::*;

impl World {
    /// The team knows what each environment asks, and expects exactly that.
    pub fn deploy_step(&mut self) {
        let Published { name, commit } = self.random.choice(&self.published).unwrap().clone();
        let clone = self.sit_down(&commit);
        clone.git(&format!("tag --force {name} {commit}"));
        clone.try_git(&format!("push --quiet --force origin {name}"));
        if self.random.u8(..3) == 0 {
            self.toggle_freeze(&clone);
        }
        let deploy = |to: &str, command: &str| clone.run(&format!("deploy {name} --to {to} -- {command}"));
        if self.withdrawn.contains_key(&name) || clone.run(&format!("verify {name}")).code != 0 {
            deploy("staging", "true").refuses("withdrawn");
            return;
        }
        let succeeds = self.random.u8(..4) > 0;
        self.note(format!("the team deploys {name}; staging succeeds: {succeeds}; frozen: {}", self.is_frozen));
        deploy("staging", if succeeds { "true" } else { "false" }).exits(i32::from(!succeeds));
        self.sign_by_quorum(&clone, &format!("approve {name} --to production"));
        self.approved.insert(commit.clone());
        clone.run("sync").ok();
        let ran_in = |environment: &str| {
            self.allowed(&clone, environment)
                .iter()
                .any(|each| each["commit"] == commit && each["outcome"] == "succeeded")
        };
        let may_go = ran_in("production") || (ran_in("staging") && !self.is_frozen);
        // One of two may have frozen it too, and the team does not know.
        let tried = deploy("production", "true");
        assert!(tried.code == 0 || !may_go || tried.text().contains("[frozen]"), "a needless stop: {}", tried.text());
        assert!(tried.code != 0 || may_go, "{name} got in: {}", tried.text());
        if tried.code != 0 {
            self.tally.extend(tried.text().contains("[frozen]").then_some("frozen out"));
            self.sign_by_quorum(&clone, &format!("override {name} --to production"));
            *self.overridden.entry(commit).or_default() += 1;
            deploy("production", "true").ok().says("overridden");
        }
        self.tally.insert("in production");
    }

    fn toggle_freeze(&mut self, clone: &Scratch) {
        self.is_frozen = !self.is_frozen;
        match self.is_frozen {
            true => drop(clone.sign("freeze production --until 2999-01-01", &self.agreed.approvers[0]).ok()),
            false => self.sign_by_quorum(clone, "freeze production --lift"),
        }
        clone.run("sync").ok();
    }

    /// The thief signs off, lifts and deploys with his one key, through the program and behind its back.
    pub fn force_a_deployment(&mut self) {
        let (thief, Published { name, commit }) =
            (self.thief.clone(), self.random.choice(&self.published).unwrap().clone());
        self.note(format!("the thief forces {name} into production"));
        thief.sign("freeze production --lift", &self.stolen);
        for action in ["approve", "override"] {
            thief.sign(&format!("{action} {name} --to production"), &self.stolen);
        }
        let entries = self.entries();
        let Some((model, _)) = entries.iter().rfind(|(_, entry)| entry["kind"] == "deploy") else { return };
        let sign_offs = entries.iter().filter(|(_, entry)| entry["kind"] == "deploy-sign-off");
        let sign_offs: Vec<_> = sign_offs.map(|(at, _)| record_id(&thief.entry_file(at, "entry"))).collect();
        let offline = self.random.bool().then_some("The remote was down.");
        thief.forge_entry(model, &self.stolen, &[], |entry| {
            entry["to"] = json!({ "project": null, "environment": "production", "commit": commit });
            (entry["release"], entry["trees"], entry["signOffs"]) = (json!(name), json!([]), json!(sign_offs));
            (entry["hasCommand"], entry["offline"]) = (json!(false), json!(offline));
        });
        self.tally.insert("forged deployment");
    }

    fn allowed(&self, clone: &Scratch, environment: &str) -> Vec<Value> {
        let audit = clone.run(&format!("verify --all --env {environment} --format json")).json();
        audit["deployments"].as_array().unwrap().iter().filter(|each| each["allowed"] == true).cloned().collect()
    }

    /// What the ledger admits, in its order, against what the team really signed.
    pub fn assert_nothing_got_in(&self) {
        let staged = self.allowed(&self.auditor, "staging").into_iter().filter(|each| each["outcome"] == "succeeded");
        let staged: BTreeSet<_> = staged.map(|each| each["commit"].to_string()).collect();
        let (mut ran, mut overrides) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
        for deployment in self.allowed(&self.auditor, "production") {
            let commit = deployment["commit"].as_str().unwrap().to_owned();
            assert!(self.approved.contains(&commit), "nobody approved {deployment:#}");
            if deployment["remarks"].to_string().contains("overridden") {
                *overrides.entry(commit.clone()).or_default() += 1;
                assert!(overrides.get(&commit) <= self.overridden.get(&commit), "nobody overrode {deployment:#}");
            } else {
                assert!(ran.contains(&commit) || staged.contains(&deployment["commit"].to_string()), "{deployment:#}");
            }
            ran.insert(commit);
        }
    }
}
