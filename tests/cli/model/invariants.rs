//! "It stays true" and "no way round", as an auditor sees them. The team asserts the other two.

use std::collections::BTreeMap;

use serde_json::Value;

use super::world::{World, code_in};
use crate::support::*;

impl World {
    fn releases(&self) -> BTreeMap<String, Value> {
        let audit = self.auditor.run(&format!("verify --all --trust {} --format json", self.root)).json();
        let releases = audit["releases"].as_array().unwrap().iter();
        releases.map(|release| (release["tag"].as_str().unwrap().to_owned(), release.clone())).collect()
    }

    pub fn audit(&mut self) {
        self.auditor.git("fetch --quiet --force --prune --prune-tags origin");
        self.auditor.run("sync --fetch").ok();
        self.assert_no_way_round();
        self.assert_it_stays_true();
        self.assert_nothing_got_in();
        if self.auditor.run("log").ok().stdout.contains("skipped: ") {
            assert!(!self.is_guarded, "the server took an entry that is not admitted");
            self.tally.insert("entry skipped");
        }
    }

    fn assert_no_way_round(&mut self) {
        let listed = self.auditor.run("signers list --format json").ok().json();
        let names: Vec<_> =
            listed["signers"].as_array().unwrap().iter().map(|each| each["name"].as_str().unwrap()).collect();
        assert_eq!(names, [std::slice::from_ref(&self.agreed.decider), &self.agreed.approvers].concat());
        for (name, release) in self.releases() {
            let commit = release["commit"].as_str().unwrap();
            if release["state"] != "verified" {
                self.tally.extend(self.stolen_commits.contains_key(commit).then_some("thief's tag fails"));
                continue;
            }
            // What is left: CI's key can lie about evidence, and take names.
            assert_ne!(self.stolen_commits.get(commit), Some(&false), "{name} was laundered: {release:#}");
            let tree = self.auditor.git(&format!("rev-parse {commit}^{{tree}}"));
            assert!(
                self.withdrawn.values().flatten().all(|withdrawn| *withdrawn != tree),
                "{name} ships withdrawn code"
            );
            let own = self.published.iter().find(|own| own.name == name);
            assert!(own.is_none_or(|own| own.commit == commit), "{name} verifies on another commit");
        }
    }

    fn assert_it_stays_true(&self) {
        for own in &self.published {
            self.auditor.git(&format!("tag --force {} {}", own.name, own.commit));
        }
        let releases = self.releases();
        for own in &self.published {
            let expected = self.withdrawn.contains_key(&own.name).then(|| "withdrawn".to_owned());
            assert_eq!(code_in(&releases[&own.name]), expected, "{:#}", releases[&own.name]);
        }
    }

    /// One answer: a clone of depth 1 says of a tag what a full one does.
    pub fn assert_deploy_job_agrees(&mut self) {
        self.auditor.git("fetch --quiet --force --prune --prune-tags origin");
        let releases: Vec<_> = self.releases().into_iter().collect();
        for index in 0..3 {
            let (name, release) = self.random.choice(&releases).unwrap();
            let job = self.auditor.beside(&format!("job-{index}"));
            job.git(&format!("clone --quiet --depth 1 --branch {name} file://{}/server.git .", job.home.display()));
            job.run(&format!("sync --fetch --for {name}")).ok();
            let verified: Output = job.run(&format!("verify {name}"));
            assert_eq!(verified.code == 0, release["state"] == "verified", "{}\n{release:#}", verified.text());
        }
    }
}
