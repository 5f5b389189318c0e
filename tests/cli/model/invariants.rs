//! Four of the invariants. "One answer" is asserted by the team, at each tag and push.

use std::collections::BTreeSet;

use super::team::{CLONES, GREEN, Team};
use super::world::{Answer, Commit, Setup, Signature, Site, World};

impl<W: World> Team<W> {
    pub fn assert_releases_stay_true(&mut self) {
        if !std::mem::take(&mut self.has_server_changed) {
            return;
        }
        let audit = self.world.audit(Site::Server);
        for tagged in &self.published {
            let is_excused = match audit[&tagged.name].as_ref().map_err(String::as_str) {
                Ok(()) => true,
                Err("withdrawn") => self.lineage(tagged.commit).any(|commit| self.withdrawn.contains(&commit)),
                // Only a release record can show that another check came later.
                Err("no-go" | "lacks-approval" | "signers-not-approved" | "passed-over") => {
                    let checks = self.lineage(tagged.commit).filter_map(|commit| self.checks.get(&commit));
                    !tagged.has_release_record && checks.sum::<usize>() > 1
                }
                Err(_) => false,
            };
            assert!(is_excused, "{tagged:?} no longer verifies: {:?}", audit[&tagged.name]);
        }
    }

    /// Whatever has happened, today's signers can release on main, and a hotfix on any release.
    pub fn assert_no_dead_end(&mut self) {
        for tagged in std::mem::take(&mut self.unpushed) {
            self.world.delete_tag(tagged.site, &tagged.name);
        }
        self.sync_every_clone();
        if self.release_on(&[self.main], self.commits[self.main].setup, true).is_err()
            || self.has_two_lines_of_signers()
        {
            self.merge_every_release();
        }
        let today = self.commits[self.main].setup;
        let base = self.random.choice(&self.published).unwrap().commit;
        assert_eq!(
            self.release_on(&[base], self.commits[base].setup.with_signers_of(today), false),
            Ok(()),
            "a dead end"
        );
        self.assert_releases_stay_true();
    }

    fn has_two_lines_of_signers(&self) -> bool {
        let mut made = self.published.iter().map(|tagged| self.commits[tagged.commit]);
        made.any(|made| !made.is_on_main && made.setup.ci + made.setup.people > 0)
    }

    /// The way out when another line has removed main's keys, or has keys of its own.
    fn merge_every_release(&mut self) {
        let mut parents = vec![self.main];
        parents.extend(self.published.iter().map(|tagged| tagged.commit).collect::<BTreeSet<_>>());
        parents.dedup();
        let setup = Setup { ci: self.fresh_key(), people: self.fresh_key(), ..self.commits[self.main].setup };
        assert_eq!(self.release_on(&parents, setup, true), Ok(()), "a dead end");
    }

    fn release_on(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool) -> Answer {
        let commit = self.commit(parents, setup, is_on_main);
        self.release(CLONES[0], commit, GREEN)
    }

    /// A thief has every key but those of today's approvers, and hides what tags it likes. It
    /// cannot release a failing test, and cannot release anything with a key that was removed.
    pub fn assert_no_laundering(&mut self) {
        let on_main = self.commits[self.main].setup;
        let today = Setup { ci: self.fresh_key(), people: self.fresh_key(), allows_failures: false, ..on_main };
        assert_eq!(self.release_on(&[self.main], today, true), Ok(()));
        self.world.clone_afresh(Site::Thief);
        self.world.clone_afresh(Site::Auditor);
        let honest_tip = self.main;
        for tagged in self.published.clone() {
            if self.random.u8(..4) < if tagged.commit == honest_tip { 3 } else { 1 } {
                self.note(format!("the thief hides {}", tagged.name));
                self.world.delete_tag(Site::Thief, &tagged.name);
            }
        }
        let old = self.random.choice(&self.commits[..honest_tip]).unwrap().setup;
        let old = if self.random.bool() { old } else { on_main };
        let (key, tests) = if self.random.bool() { (today.decider(), "!a b c") } else { (old.decider(), GREEN) };
        let setup =
            Setup { allows_failures: true, ..self.random.choice([old, old.with_signers_of(today), today]).unwrap() };
        let mut parent = honest_tip;
        let mut names = Vec::new();
        for _ in 0..2 {
            parent = self.commit(&[parent], setup, false);
            names.push(self.release_as_thief(parent, &key, tests, old));
        }
        // It also signs that the honest release came later than its own.
        for tagged in self.published.clone().into_iter().filter(|tagged| tagged.commit == honest_tip) {
            self.world.delete_tag(Site::Thief, &tagged.name);
            self.world.tag(Site::Thief, &tagged.name, honest_tip, Some(&old.decider())).ok();
        }
        for name in &names {
            self.world.smuggle(Site::Thief, Site::Auditor, name);
        }
        let audit = self.world.audit(Site::Auditor);
        // The second rests on the first, which fails; but it must not rest on a removed key.
        let must_fail = if key == today.decider() { &names[..1] } else { &names[..] };
        for name in must_fail {
            assert!(audit[name].is_err(), "{name} was laundered");
        }
    }

    fn release_as_thief(&mut self, commit: Commit, key: &str, tests: &'static str, old: Setup) -> String {
        let checked = self.world.check(Site::Thief, commit, key, tests);
        for approver in old.approvers() {
            for signature in [Signature::Override, Signature::Approve] {
                self.world.sign(Site::Thief, signature, commit, &approver).ok();
            }
        }
        let name = self.tag_name(commit);
        let tagged = self.world.tag(Site::Thief, &name, commit, self.random.bool().then_some(key));
        self.note(format!(
            "the thief checks {commit} as {key} on {tests:?}: {checked:?}; tags it as {name}: {tagged:?}"
        ));
        if tagged.is_ok() {
            self.tally.insert("attack");
        } else {
            self.world.tag_by_hand(Site::Thief, &name, commit);
        }
        name
    }

    pub fn assert_unknown_is_not_yes(&mut self) {
        let last = self.published.last().unwrap().clone();
        self.world.clone_afresh(Site::Auditor);
        self.world.sign_unknown(Site::Auditor, last.commit, "stranger");
        assert_eq!(self.world.audit(Site::Auditor)[&last.name], Ok(()));
        let [qa, _] = self.commits[last.commit].setup.approvers();
        self.world.sign_unknown(Site::Auditor, last.commit, &qa);
        assert_eq!(self.world.audit(Site::Auditor)[&last.name], Err("needs-upgrade".into()));
    }
}
