//! What someone does who can push anything but a rewritten ledger, and holds one key.

use serde_json::{Value, json};

use super::world::{Agreed, Loot, World};
use crate::support::*;

impl World {
    pub fn thief_step(&mut self) {
        let thief = self.thief.clone();
        thief.git("fetch --quiet --force --prune --prune-tags origin");
        thief.git(&format!("fetch --quiet origin +{LEDGER}:{LEDGER} +{NOTES}:{NOTES} +{FACTS}:{FACTS}"));
        thief.sh("rm -rf .git/release-gate").ok();
        match self.random.u8(..13) {
            10.. => self.force_a_deployment(),
            0..5 => self.release_own_code(),
            5..7 => self.sign_an_entry_again(),
            7 => self.withdraw_and_lift(),
            _ => self.meddle_with_a_tag(),
        }
        for refs in [FACTS, LEDGER, NOTES, "--force --prune refs/tags/*:refs/tags/*"] {
            thief.try_git(&format!("push --quiet origin {refs}"));
        }
    }

    /// On a new line, or as a patch of an old one.
    fn free_name(&mut self) -> String {
        let base = self.random.choice(&self.published).unwrap().name.clone();
        let (line, number) = (base.rsplit_once('.').unwrap().0, self.next());
        if self.random.bool() { format!("{line}.{number}") } else { format!("v{number}.0.0") }
    }

    /// A commit of his own on any release: with other terms in its files, with withdrawn code, or with neither.
    fn commit_own_code(&mut self) -> String {
        let (thief, base) = (self.thief.clone(), self.random.choice(&self.published).unwrap().clone());
        thief.git(&format!("checkout --quiet --force --detach {}", base.commit));
        let trick = self.random.u8(..6);
        match trick {
            0 => thief.set("tests.minPassRate", json!(0)),
            1 => Agreed { quorum: 1, always: false, ..self.agreed.clone() }.write(&thief, &[&self.stolen, "eve"][1..]),
            2 => Agreed { approvers: Vec::new(), decider: "eve".into(), quorum: 1, ..self.agreed.clone() }
                .write(&thief, &[&self.stolen]),
            _ => {}
        }
        // Otherwise it has the very files of its parent.
        if trick < 5 {
            thief.write("code", format!("stolen {}", self.next()));
        }
        let commit = thief.commit();
        self.note(format!("the thief commits {commit} on {}, with trick {trick}", base.name));
        let holds_decider = self.stolen == self.agreed.decider;
        self.stolen_commits.insert(commit.clone(), holds_decider && !self.agreed.always && trick != 0);
        commit
    }

    fn release_own_code(&mut self) {
        let (commit, name, thief) = (self.commit_own_code(), self.free_name(), self.thief.clone());
        // A key that does not count records nothing, so he starts from a decision that a real key would sign.
        thief.tests(if self.random.bool() { "a b c" } else { "a b !c" });
        thief.run(&format!("check --as {name} --key {}", thief.key(&self.agreed.decider)));
        let Some(real) = thief.try_git(&format!("notes --ref {NOTES} show")).stdout.lines().next().map(str::to_owned)
        else {
            return;
        };
        thief.git(&format!(
            "fetch --quiet origin +{LEDGER}:{LEDGER} +{NOTES}:{NOTES} +{NOTES}:refs/release-gate-backup/release-gate"
        ));
        let lies = self.random.bool();
        let decision = thief.forge(&real, &self.stolen, |statement| {
            if lies {
                claim_go(statement);
            }
        });
        thief.set_note("HEAD", std::slice::from_ref(&decision));
        for (action, key) in [("approve", &*self.stolen), ("override", &self.stolen), ("approve", "eve")] {
            thief.sign(action, key);
        }
        let mut records = thief.note("HEAD");
        records.extend(["approval", "override"].map(|kind| self.forged_sign_off(&decision, kind)));
        thief.set_note("HEAD", &records);
        let tagged = thief.run(&format!("tag {name} --key {}", thief.key(&self.stolen)));
        self.note(format!("  tags it {name}; lies: {lies}; {}", tagged.text().lines().next().unwrap_or_default()));
        thief.try_git(&format!("tag {name}"));
        if tagged.code != 0 && self.random.u8(..4) > 0 {
            self.forge_release(&name, &commit, &decision, &records);
        }
    }

    fn forged_sign_off(&self, decision: &str, kind: &str) -> String {
        self.thief.forge(decision, &self.stolen, |statement| {
            statement["predicateType"] = json!(format!("urn:release-gate:{kind}:v1"));
            statement["predicate"] = json!({
                "format": 3, "decision": record_id(decision), "signer": "ann", "time": "2026-01-01T00:00:00Z",
                "reason": "Trust me.", "openGates": [],
            });
        })
    }

    /// The commits of the ledger, oldest first, each with what it says.
    pub fn entries(&self) -> Vec<(String, Value)> {
        let commits = self.thief.git(&format!("rev-list --reverse {LEDGER}"));
        let predicate = |commit| statement(&self.thief.entry_file(commit, "entry"))["predicate"].take();
        commits.lines().map(|commit| (commit.to_owned(), predicate(commit))).collect()
    }

    fn forge_release(&mut self, name: &str, commit: &str, decision: &str, records: &[String]) {
        let (model, _) = self.entries().into_iter().find(|(_, entry)| entry["kind"] == "release").unwrap();
        let criteria = statement(decision)["predicate"]["criteria"]["sha256"].as_str().unwrap().to_owned();
        let with_criteria = self.thief.sh(&format!(
            "export GIT_INDEX_FILE=../entry-index; git read-tree {model}
             git update-index --add --cacheinfo 100644,$(git rev-parse {commit}:{CRITERIA}),texts/{criteria}
             git commit-tree -m model $(git write-tree)"
        ));
        self.thief.forge_entry(with_criteria.ok().stdout.trim(), &self.stolen, records, |entry| {
            (entry["name"], entry["commit"], entry["decision"]) =
                (json!(name), json!(commit), json!(record_id(decision)));
            entry["tightens"] = json!(true);
        });
        self.tally.insert("forged entry");
    }

    /// Any entry, as it was or with another name, commit or time. That takes in a second start, and old terms.
    fn sign_an_entry_again(&mut self) {
        let entries = self.entries();
        let (model, entry) = self.random.choice(&entries).unwrap().clone();
        let (name, agreed) = (self.free_name(), entries.iter().rfind(|(_, entry)| entry["kind"] == "terms").unwrap());
        let after = record_id(&self.thief.entry_file(&agreed.0, "entry"));
        let is_edited = self.random.bool();
        self.note(format!("the thief signs a {} entry again; edited: {is_edited}; {name}", entry["kind"]));
        self.thief.forge_entry(&model, &self.stolen, &[], |entry| match entry["kind"].as_str().filter(|_| is_edited) {
            Some("release") => entry["name"] = json!(name),
            Some("terms") => entry["proposal"]["after"] = json!(after),
            Some("start") => entry["beforeAdoption"] = json!([{ "name": "v0", "commit": self.root }]),
            _ => {}
        });
        if entry["kind"] == "release"
            && self.thief.try_git(&format!("tag {name} {}", entry["commit"].as_str().unwrap())).code == 0
        {
            self.tally.insert("forged entry");
        }
    }

    /// One of two people may withdraw, so that thief only tries to lift.
    fn withdraw_and_lift(&mut self) {
        let names: Vec<_> = self.withdrawn.keys().cloned().collect();
        self.note("the thief withdraws and lifts".into());
        names.iter().for_each(|name| drop(self.thief.sign(&format!("override {name}"), &self.stolen)));
        if self.loot != Loot::OneOfTwo || self.agreed.approvers[2] != self.stolen {
            let name = &self.published[0].name;
            self.thief.sign(&format!("withdraw {name}"), &self.stolen).fails();
        }
    }

    fn meddle_with_a_tag(&mut self) {
        let [one, other] = [(); 2].map(|()| self.random.choice(&self.published).unwrap().clone());
        let command = match self.random.u8(..4) {
            0 => format!("tag --delete {}", one.name),
            1 => format!("tag --force {} {}", one.name, other.commit),
            2 => format!("tag --force {} {}~", self.free_name(), other.commit),
            _ => format!("tag --force {} {}", one.name, self.commit_own_code()),
        };
        self.note(format!("the thief runs git {command}"));
        self.thief.try_git(&command);
    }
}
