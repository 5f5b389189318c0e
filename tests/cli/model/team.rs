//! An honest team, which does random things in random clones and syncs when it remembers to.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::world::{Answer, Commit, Setup, Signature, Site, World};

pub const CLONES: [Site; 3] = [Site::Clone(0), Site::Clone(1), Site::Clone(2)];
pub const GREEN: &str = "a b c";
const RUNS: [&str; 7] = [GREEN, GREEN, GREEN, "a b", "!a b c", "!a !b c", "a b c !d"];

/// The kinds of thing that happened in one history.
pub type Tally = BTreeSet<&'static str>;

#[derive(Clone, Copy)]
pub struct Made {
    pub setup: Setup,
    pub is_on_main: bool,
    pub bump_of: Option<Commit>,
    /// The start of the names of its tags.
    version: (usize, usize),
}

#[derive(Debug, Clone)]
pub struct Tagged {
    pub name: String,
    pub commit: Commit,
    pub site: Site,
    pub has_release_record: bool,
}

pub struct Team<W> {
    pub world: W,
    pub random: Rng,
    pub commits: Vec<Made>,
    pub main: Commit,
    pub unpushed: Vec<Tagged>,
    /// The tags that the server took, and still has.
    pub published: Vec<Tagged>,
    pub withdrawn: BTreeSet<Commit>,
    /// How often each commit was checked.
    pub checks: BTreeMap<Commit, usize>,
    pub tally: Tally,
    pub has_server_changed: bool,
    /// The highest number in the name of any key.
    newest_key: u8,
    tags_made: usize,
    diary: Vec<String>,
}

impl<W> Drop for Team<W> {
    #[expect(clippy::print_stderr, reason = "a failure is of no use without its history")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.diary.join("\n"));
        }
    }
}

impl<W: World> Team<W> {
    /// Starts with one published release, so that every clone agrees on the root.
    pub fn new(world: W, seed: u64) -> Self {
        let mut team = Self {
            world,
            random: Rng::with_seed(seed),
            commits: Vec::new(),
            main: 0,
            unpushed: Vec::new(),
            published: Vec::new(),
            withdrawn: BTreeSet::new(),
            checks: BTreeMap::new(),
            tally: Tally::new(),
            has_server_changed: false,
            newest_key: 0,
            tags_made: 0,
            diary: vec![format!("seed {seed}")],
        };
        let setup = Setup { has_baseline: team.random.bool(), ..Setup::default() };
        team.commit(&[], setup, true);
        team.release(CLONES[0], 0, GREEN).unwrap();
        CLONES.into_iter().for_each(|site| team.world.fetch(site));
        team.tally.clear();
        team
    }

    pub fn note(&mut self, line: String) {
        self.diary.push(line);
    }

    pub fn step(&mut self) {
        let site = self.random.choice(CLONES).unwrap();
        let commit = self.some_commit();
        let tests = self.random.choice(RUNS).unwrap();
        match self.random.u8(..100) {
            0..30 => {
                let commit = self.new_commit();
                if self.random.u8(..3) > 0 {
                    self.fetch(site);
                }
                if self.random.u8(..4) > 0 {
                    self.release(site, commit, tests).ok();
                }
            }
            30..38 => drop(self.release(site, commit, tests)),
            38..44 => self.release_by_bump(site, tests),
            44..54 => drop(self.check(site, commit, tests)),
            54..60 => self.sign_off(site, commit),
            60..68 => drop(self.tag(site, commit)),
            68..70 => self.tag_by_hand(site, commit),
            70..82 => self.sync(site),
            82..93 => self.push_some(),
            93..97 => self.withdraw(site, commit),
            _ => self.delete_published_tag(),
        }
    }

    /// Mostly a recent one.
    fn some_commit(&mut self) -> Commit {
        let back = self.random.usize(..self.commits.len()).min(self.random.usize(..self.commits.len()));
        self.commits.len() - 1 - back
    }

    pub fn commit(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool) -> Commit {
        self.commit_changing("code", parents, setup, is_on_main)
    }

    fn commit_changing(&mut self, file: &'static str, parents: &[Commit], setup: Setup, is_on_main: bool) -> Commit {
        let commit = self.commits.len();
        let bump_of = parents.first().copied().filter(|_| file == "VERSION");
        let base = parents.first().map_or(0, |&parent| self.commits[parent].version.0);
        self.commits.push(Made {
            setup,
            is_on_main,
            bump_of,
            version: if is_on_main { (commit, 0) } else { (base, commit) },
        });
        self.world.commit(parents, setup, is_on_main, file);
        self.main = if is_on_main { commit } else { self.main };
        self.note(format!("commit {commit} of {file} on {parents:?}, main: {is_on_main}, {setup:?}"));
        commit
    }

    /// On main, as a hotfix, or as the merge of one.
    fn new_commit(&mut self) -> Commit {
        let on_main = self.commits[self.main].setup;
        let hotfixes: Vec<_> = (0..self.commits.len()).filter(|&commit| !self.commits[commit].is_on_main).collect();
        match (self.random.u8(..10), self.random.choice(hotfixes)) {
            (0, Some(hotfix)) => self.commit(&[self.main, hotfix], on_main, true),
            (0..4, _) => {
                let base = self.random.choice(&self.published).unwrap().commit;
                let setup = self.edited(self.commits[base].setup);
                let setup = if self.random.bool() { setup.with_signers_of(on_main) } else { setup };
                self.commit(&[base], setup, false)
            }
            _ => {
                let setup = self.edited(on_main);
                let setup = self.rotated(setup);
                self.commit(&[self.main], setup, true)
            }
        }
    }

    fn edited(&mut self, setup: Setup) -> Setup {
        match self.random.u8(..10) {
            0 => Setup { allows_failures: !setup.allows_failures, ..setup },
            1 => Setup { has_baseline: !setup.has_baseline, ..setup },
            2 => Setup { needs_two: !setup.needs_two, ..setup },
            _ => setup,
        }
    }

    fn rotated(&mut self, setup: Setup) -> Setup {
        match self.random.u8(..12) {
            0 => Setup { ci: self.fresh_key(), ..setup },
            1 => Setup { people: self.fresh_key(), ..setup },
            2 => Setup { ci: self.fresh_key(), people: self.newest_key, ..setup },
            _ => setup,
        }
    }

    pub fn fresh_key(&mut self) -> u8 {
        self.newest_key += 1;
        self.newest_key
    }

    /// The setups whose keys might sign for the commit: its own, then the others, newest first.
    fn key_holders(&self, commit: Commit) -> Vec<Setup> {
        let mut holders = Vec::new();
        for made in [&self.commits[commit]].into_iter().chain(self.commits.iter().rev()) {
            let signers = Setup::default().with_signers_of(made.setup);
            if !holders.contains(&signers) {
                holders.push(signers);
            }
        }
        holders
    }

    pub fn fetch(&mut self, site: Site) {
        self.note(format!("{site:?} fetches"));
        self.world.fetch(site);
    }

    pub fn sync(&mut self, site: Site) {
        self.note(format!("{site:?} syncs"));
        self.has_server_changed |= self.world.sync(site);
    }

    pub fn sync_every_clone(&mut self) {
        CLONES.into_iter().for_each(|site| self.sync(site));
        CLONES.into_iter().for_each(|site| self.world.fetch(site));
    }

    /// With the first key that the program takes.
    pub fn check(&mut self, site: Site, commit: Commit, tests: &'static str) -> Answer {
        let mut holders = self.key_holders(commit);
        if self.random.bool() {
            holders.rotate_left(1);
        }
        let mut answer = Ok(());
        for key in holders.into_iter().map(Setup::decider) {
            answer = self.world.check(site, commit, &key, tests);
            self.note(format!("{site:?} checks {commit} as {key} on {tests:?}: {answer:?}"));
            if !matches!(answer.as_ref().map_err(String::as_str), Err("lacks-role" | "key-removed")) {
                break;
            }
        }
        *self.checks.entry(commit).or_default() += usize::from(answer.is_ok());
        answer
    }

    fn sign(&mut self, site: Site, signature: Signature, commit: Commit, key: &str) -> bool {
        let answer = self.world.sign(site, signature, commit, key);
        if answer.is_ok() {
            self.note(format!("{site:?} signs {signature:?} on {commit} as {key}"));
        }
        answer.is_ok()
    }

    /// Everyone who can sign what the commit lacks does.
    fn sign_off(&mut self, site: Site, commit: Commit) {
        let mut status = self.world.status(site, commit);
        for [qa, lead] in self.key_holders(commit).into_iter().map(Setup::approvers) {
            let by_both = |signature| [(signature, &qa), (signature, &lead)];
            for (signature, key) in [Signature::Override, Signature::Approve].into_iter().flat_map(by_both) {
                let is_wanted = match status.as_ref().map_err(String::as_str) {
                    Err("no-go" | "withdrawn") => signature == Signature::Override,
                    Err("lacks-approval" | "signers-not-approved" | "passed-over") => signature == Signature::Approve,
                    _ => return,
                };
                if is_wanted && self.sign(site, signature, commit, key) {
                    status = self.world.status(site, commit);
                }
            }
        }
    }

    pub fn tag_name(&mut self, commit: Commit) -> String {
        let (major, minor) = self.commits[commit].version;
        self.tags_made += 1;
        format!("v{major}.{minor}.{}", self.tags_made)
    }

    /// Also asserts that `status`, `tag` and `verify` give one answer.
    fn tag(&mut self, site: Site, commit: Commit) -> Answer {
        let name = self.tag_name(commit);
        let mut key = (self.random.u8(..3) > 0).then(|| self.commits[commit].setup.decider());
        let is_release = self.published.iter().chain(&self.unpushed).any(|tagged| tagged.commit == commit);
        let status = self.world.status(site, commit);
        let mut answer = self.world.tag(site, &name, commit, key.as_deref());
        if answer == Err("unusable-key".into()) {
            key = None;
            answer = self.world.tag(site, &name, commit, None);
        }
        self.note(format!("{site:?} tags {commit} as {name} with {key:?}: {answer:?}"));
        // A new tag is held to more than an old one, and only `tag` knows whether it has a key.
        let is_listed_difference =
            matches!(answer.as_ref().map_err(String::as_str), Err("breaks-later-release" | "moves-root"));
        assert!(answer == status || is_listed_difference || (is_release && answer.is_err()), "status said {status:?}");
        answer?;
        assert_eq!(self.world.audit(site)[&name], Ok(()), "{name} was just made");
        self.unpushed.push(Tagged { name, commit, site, has_release_record: key.is_some() });
        Ok(())
    }

    fn tag_by_hand(&mut self, site: Site, commit: Commit) {
        let name = self.tag_name(commit);
        self.note(format!("{site:?} tags {commit} as {name} by hand"));
        self.world.tag_by_hand(site, &name, commit);
        self.unpushed.push(Tagged { name, commit, site, has_release_record: false });
    }

    fn push_some(&mut self) {
        if !self.unpushed.is_empty() {
            let tagged = self.unpushed.remove(self.random.usize(..self.unpushed.len()));
            self.push(tagged).ok();
        }
    }

    /// Also asserts that the two hooks and `verify` give one answer. A tag that is refused is deleted.
    fn push(&mut self, tagged: Tagged) -> Answer {
        let Tagged { name, commit, site, has_release_record } = tagged.clone();
        self.sync(site);
        let foreseen = self.world.may_push(site, &name);
        let answer = self.world.push(site, &name);
        self.note(format!("{site:?} pushes {name}: {answer:?}"));
        if self.unpushed.iter().all(|other| other.site != site) {
            assert_eq!(foreseen.is_ok(), answer.is_ok(), "the pre-push hook said {foreseen:?}");
        }
        if answer.is_err() {
            self.world.delete_tag(site, &name);
            self.tally.insert("push refused");
            return answer;
        }
        assert_eq!(self.world.audit(Site::Server)[&name], Ok(()), "the server took {name}");
        let Made { setup, is_on_main, bump_of, .. } = self.commits[commit];
        let events = [
            (true, "published"),
            (!is_on_main, "hotfix published"),
            (setup.ci + setup.people > 0, "rotation published"),
            (bump_of.is_some(), "bump published"),
            (!has_release_record, "keyless published"),
        ];
        self.tally.extend(events.into_iter().filter_map(|(happened, event)| happened.then_some(event)));
        self.published.push(tagged);
        self.has_server_changed = true;
        Ok(())
    }

    /// All the way from the check to the server.
    pub fn release(&mut self, site: Site, commit: Commit, tests: &'static str) -> Answer {
        self.check(site, commit, tests)?;
        self.sign_off(site, commit);
        self.tag(site, commit)?;
        let tagged = self.unpushed.pop().unwrap();
        self.push(tagged)
    }

    /// As release tools do it. The sign-off may come before the bump or after it.
    fn release_by_bump(&mut self, site: Site, tests: &'static str) {
        let parent = if self.random.u8(..4) > 0 { self.new_commit() } else { self.main };
        self.fetch(site);
        if self.random.u8(..8) > 0 {
            self.check(site, parent, tests).ok();
        }
        let Made { setup, is_on_main, .. } = self.commits[parent];
        let bump = self.commit_changing("VERSION", &[parent], setup, is_on_main);
        let signed = self.random.choice([parent, bump]).unwrap();
        self.sign_off(site, signed);
        if self.random.bool() || self.tag(site, bump).is_err() {
            self.tag_by_hand(site, bump);
        }
        if self.random.u8(..4) > 0 {
            let tagged = self.unpushed.pop().unwrap();
            self.push(tagged).ok();
        }
    }

    /// The commit, and those that it is a bump of.
    pub fn lineage(&self, commit: Commit) -> impl Iterator<Item = Commit> {
        std::iter::successors(Some(commit), |&commit| self.commits[commit].bump_of)
    }

    fn withdraw(&mut self, site: Site, commit: Commit) {
        for [qa, _] in self.key_holders(commit).into_iter().map(Setup::approvers) {
            if self.sign(site, Signature::Withdraw, commit, &qa) {
                self.withdrawn.insert(commit);
                self.tally.insert("withdrawn");
                return;
            }
        }
    }

    /// As an administrator can. The first release stays, as something to branch from.
    fn delete_published_tag(&mut self) {
        if self.published.len() > 1 {
            let Tagged { name, .. } = self.published.remove(self.random.usize(1..self.published.len()));
            self.note(format!("{name} is deleted everywhere"));
            self.has_server_changed = true;
            CLONES.into_iter().chain([Site::Server]).for_each(|site| self.world.delete_tag(site, &name));
        }
    }
}
