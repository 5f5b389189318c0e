//! The model's world with the real program, real hooks and real repositories.

use std::collections::BTreeMap;

use serde_json::json;

use super::world::{Answer, Commit, Setup, Signature, Site, World};
use crate::support::{Output, Scratch};

const NO_HOOKS: &str = "-c core.hooksPath=/dev/null";

pub struct InGit {
    /// Where commits are made.
    author: Scratch,
    commits: Vec<String>,
    sites: BTreeMap<Site, Scratch>,
    made: usize,
}

/// The code in brackets at the end of a refusal's line.
fn answer(output: Output) -> Answer {
    if output.code == 0 {
        return Ok(());
    }
    if output.stderr.contains("not one of the current signers") {
        return Err("unusable-key".into());
    }
    let code = output.stderr.lines().find_map(|line| line.trim_end().strip_suffix(']')?.rsplit_once(" ["));
    Err(code.unwrap_or_else(|| panic!("no code in: {}", output.text())).1.to_owned())
}

fn answer_in(audit: &serde_json::Value) -> Answer {
    audit["obstacles"][0]["code"].as_str().map_or(Ok(()), |code| Err(code.to_owned()))
}

impl InGit {
    pub fn new() -> Self {
        let author = Scratch::repository();
        let server = author.beside("server.git");
        server.git("init --bare");
        server.run("hooks install --server").ok();
        author.git("remote add origin ../server.git");
        Self { author, commits: Vec::new(), sites: BTreeMap::from([(Site::Server, server)]), made: 0 }
    }

    fn site(&mut self, site: Site) -> Scratch {
        if !self.sites.contains_key(&site) {
            self.clone_afresh(site);
        }
        self.sites[&site].clone()
    }
}

impl World for InGit {
    fn commit(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool, changed: &'static str) {
        let (author, number) = (&self.author, self.commits.len());
        match parents.first() {
            Some(&parent) => drop(author.git(&format!("read-tree --reset -u {}", self.commits[parent]))),
            None => author.write("VERSION", "0.0.0"),
        }
        author.write(changed, format!("0.0.0-{number}"));
        author.criteria(&setup.criteria());
        author.write(".release-gate/signers.json", setup.signers_file());
        author.git("add --all");
        let parents: String = parents.iter().map(|&parent| format!(" -p {}", self.commits[parent])).collect();
        let id = author.git(&format!("commit-tree -m {number}{parents} {}", author.git("write-tree")));
        let branch = if is_on_main { "main".into() } else { format!("hotfix-{number}") };
        author.git(&format!("push origin {id}:refs/heads/{branch}"));
        for (_, clone) in self.sites.iter().filter(|(site, _)| **site != Site::Server) {
            clone.git("fetch --no-tags");
        }
        self.commits.push(id);
    }

    fn check(&mut self, site: Site, commit: Commit, key: &str, tests: &'static str) -> Answer {
        let clone = self.site(site);
        clone.git(&format!("checkout --detach {}", self.commits[commit]));
        clone.tests(tests);
        let output = clone.run(&format!("check --fail-on never --key {}", clone.key(key)));
        if output.stdout.contains("Preview, not recorded") { Err("preview".into()) } else { answer(output) }
    }

    fn sign(&mut self, site: Site, signature: Signature, commit: Commit, key: &str) -> Answer {
        let command = format!("{signature:?}").to_lowercase();
        answer(self.site(site).sign(&format!("{command} {}", self.commits[commit]), key))
    }

    fn status(&mut self, site: Site, commit: Commit) -> Answer {
        answer_in(&self.site(site).run(&format!("status --format json {}", self.commits[commit])).json())
    }

    fn tag(&mut self, site: Site, name: &str, commit: Commit, key: Option<&str>) -> Answer {
        let clone = self.site(site);
        let key = key.map(|key| format!("--key {}", clone.key(key))).unwrap_or_default();
        answer(clone.run(&format!("tag {name} {} {key}", self.commits[commit])))
    }

    fn tag_by_hand(&mut self, site: Site, name: &str, commit: Commit) {
        self.site(site).git(&format!("{NO_HOOKS} tag {name} {}", self.commits[commit]));
    }

    fn delete_tag(&mut self, site: Site, name: &str) {
        self.site(site).git(&format!("update-ref -d refs/tags/{name}"));
    }

    fn fetch(&mut self, site: Site) {
        self.site(site).run("sync --fetch").ok();
    }

    fn sync(&mut self, site: Site) -> bool {
        self.site(site).run("sync").ok().stdout.contains("Pushed")
    }

    fn may_push(&mut self, site: Site, name: &str) -> Answer {
        answer(self.site(site).try_git(&format!("push --dry-run origin {name}")))
    }

    fn push(&mut self, site: Site, name: &str) -> Answer {
        answer(self.site(site).try_git(&format!("push --no-verify origin {name}")))
    }

    fn audit(&mut self, site: Site) -> BTreeMap<String, Answer> {
        let audit = self.site(site).run("verify --all --format json").json();
        let releases = audit["releases"].as_array().unwrap();
        releases.iter().map(|release| (release["tag"].as_str().unwrap().to_owned(), answer_in(release))).collect()
    }

    fn clone_afresh(&mut self, site: Site) {
        self.made += 1;
        let clone = self.author.fresh_clone(&format!("clone-{}", self.made));
        clone.run("sync --fetch").ok();
        clone.run("hooks install").ok();
        self.sites.insert(site, clone);
    }

    fn smuggle(&mut self, from: Site, to: Site, name: &str) {
        let (from, to) = (self.site(from), self.site(to));
        let wanted = format!(
            "refs/tags/{name}:refs/tags/{name} +refs/notes/*:refs/notes/* +refs/release-gate/*:refs/release-gate/*"
        );
        to.git(&format!("fetch --no-tags {} {wanted}", from.dir.display()));
    }

    fn sign_unknown(&mut self, site: Site, commit: Commit, key: &str) {
        let (clone, commit) = (self.site(site), &self.commits[commit]);
        let mut lines = clone.note(commit);
        lines.push(clone.forge(&lines[0], key, |record| record["predicateType"] = json!("urn:release-gate:veto:v1")));
        clone.set_note(commit, &lines);
    }
}
