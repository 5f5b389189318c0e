//! What honest people do. They know nothing but what the refusals tell them.

use super::world::{Agreed, Loot, Published, World, code_in};
use crate::support::*;

impl World {
    pub fn team_step(&mut self) {
        let is_done = match self.random.u8(..10) {
            0..3 => self.release_on_main(),
            3..5 => self.release_hotfix(),
            5..7 => self.withdraw_one(),
            7 => self.check_late(),
            _ => {
                let mut next = Agreed { min_count: self.random.u64(1..4), ..self.agreed.clone() };
                if self.random.bool() {
                    next.approvers[0] = format!("ann{}", self.next());
                }
                self.agree(next);
                true
            }
        };
        assert!(is_done || self.loot != Loot::Nothing, "a needless stop");
    }

    /// One of the team's clones, with all that the server has.
    pub fn sit_down(&mut self, on: &str) -> Scratch {
        let clone = self.clones[self.random.usize(..2)].clone();
        clone.git("fetch --quiet --no-tags origin");
        clone.git(&format!("checkout --quiet --force --detach {on}"));
        clone.use_key(&self.agreed.decider);
        clone.run("sync --fetch").lacks("error:").lacks("refused:");
        clone
    }

    pub fn sign_by_quorum(&self, clone: &Scratch, action: &str) {
        for name in &self.agreed.approvers[..self.agreed.quorum] {
            clone.sign(action, name);
        }
    }

    /// Changes the terms, with no tests and no release.
    pub fn agree(&mut self, next: Agreed) {
        self.note(format!("the team agrees {next:?}"));
        let clone = self.sit_down("origin/main");
        next.write(&clone, &[]);
        clone.commit();
        self.sign_by_quorum(&clone, "approve");
        clone.git("push --quiet origin HEAD:main");
        clone.run("sync").lacks("error:").lacks("refused:");
        self.agreed = next;
        self.tally.insert("terms changed");
    }

    pub fn release_on_main(&mut self) -> bool {
        let name = format!("v{}.0.0", self.next());
        self.release("origin/main", &name, "main")
    }

    fn release_hotfix(&mut self) -> bool {
        let base = self.random.choice(&self.published).unwrap().clone();
        let line = format!("{}.", base.name.rsplit_once('.').unwrap().0);
        let newest = self.published.iter().rfind(|other| other.name.starts_with(&line)).unwrap().commit.clone();
        let name = format!("{line}{}", self.next());
        self.tally.insert("hotfix");
        self.release(&newest, &name, &format!("fix-{name}"))
    }

    fn release(&mut self, on: &str, name: &str, branch: &str) -> bool {
        let clone = self.sit_down(on);
        let (is_red, is_bump, way) = (self.random.u8(..5) == 0, self.random.u8(..4) == 0, self.random.u8(..4));
        self.note(format!("the team releases {name} on {on}; red: {is_red}, bump: {is_bump}, way {way}"));
        clone.write("code", self.next().to_string());
        clone.commit();
        clone.tests(if is_red { "a b !c" } else { "a b c" });
        let status = || code_in(&clone.run(&format!("status --as {name} --format json")).json());
        clone.run("check");
        if status().as_deref() == Some("unmeasured") {
            clone.run(&format!("check --as {name}"));
        }
        match status().as_deref() {
            Some("lacks-approval") => self.sign_by_quorum(&clone, "approve"),
            Some("no-go") => self.sign_by_quorum(&clone, "override"),
            _ => {}
        }
        if is_bump {
            clone.write("VERSION", &name[1..]);
            clone.commit();
        } else if clone.read("VERSION") != "0.0.0\n" {
            // `tag` would want the version of an earlier bump.
            return self.publish(&clone, name, branch, status(), 0);
        }
        self.publish(&clone, name, branch, status(), way)
    }

    /// `way` 0 is by hand, 1 is with no key, and any other is with one.
    fn publish(&mut self, clone: &Scratch, name: &str, branch: &str, status: Option<String>, way: u8) -> bool {
        let tagged = match way {
            0 => clone.sh(&format!("git tag {name}; release-gate verify {name}")),
            1 => clone.tag_without_key(name),
            _ => clone.run(&format!("tag {name}")),
        };
        self.note(format!("  status: {status:?}"));
        assert_eq!(status.is_none(), tagged.code == 0, "two answers: {}", tagged.text());
        clone.git(&format!("push --quiet origin HEAD:refs/heads/{branch}"));
        if tagged.code != 0 {
            clone.try_git(&format!("tag --delete {name}"));
            return false;
        }
        clone.run("sync").ok();
        clone.git(&format!("push --quiet origin {name}"));
        clone.run("sync").ok().lacks("Not yet published");
        self.published.push(Published { name: name.into(), commit: clone.git("rev-parse HEAD") });
        self.tally.insert("published");
        true
    }

    fn withdraw_one(&mut self) -> bool {
        let Published { name, commit } = self.random.choice(&self.published).unwrap().clone();
        let clone = self.sit_down(&commit);
        clone.git(&format!("tag --force {name} {commit}"));
        if self.withdrawn.remove(&name).is_some() {
            self.note(format!("the team lifts the withdrawal of {name}"));
            self.sign_by_quorum(&clone, &format!("override {name}"));
        } else {
            self.note(format!("the team withdraws {name}"));
            clone.sign(&format!("withdraw {name}"), &self.agreed.approvers[0]).ok();
            let decided = clone.audit(&name)["bump"]["of"].as_str().unwrap_or(&commit).to_owned();
            let trees = [&commit, &decided].map(|commit| clone.git(&format!("rev-parse {commit}^{{tree}}")));
            self.withdrawn.insert(name, trees.into());
            self.tally.insert("withdrawn");
        }
        clone.run("sync").ok();
        true
    }

    /// A clone that has not heard of a release finds a failing test in it.
    fn check_late(&mut self) -> bool {
        let Published { name, commit } = self.published.last().unwrap().clone();
        self.note(format!("the team checks {name} late"));
        let clone = self.sit_down(&commit);
        clone.tests("a b !c d");
        clone.run(&format!("check --as {name}.1"));
        clone.run("sync").ok();
        true
    }

    /// No dead end: whatever the thief has done, today's signers can sign a way out.
    pub fn remove_thief_and_release(&mut self) {
        let mut next = self.agreed.clone();
        match self.loot {
            Loot::KeyOfCi => next.decider = "new-ci".into(),
            Loot::OneOfTwo => next.approvers[2] = "dee".into(),
            Loot::Nothing | Loot::RemovedKey => {}
        }
        self.agree(next);
        let clone = self.sit_down("origin/main");
        let audit = clone.run("verify --all --format json").json();
        let tags = audit["releases"].as_array().unwrap().iter().map(|release| &release["tag"]);
        for name in tags.chain(audit["untagged"].as_array().unwrap()).map(|name| name.as_str().unwrap()) {
            if self.published.iter().all(|own| own.name != name) {
                self.note(format!("the team takes back the name {name}"));
                clone.sign(&format!("withdraw --name-only {name}"), &self.agreed.approvers[0]).ok();
            }
        }
        clone.run("sync").ok();
        assert!(self.release_on_main(), "a dead end");
        assert!(self.release_hotfix(), "a dead end");
    }
}
