//! The model's world, with a repository in memory for each site.

use std::collections::BTreeMap;
use std::sync::Arc;

use release_gate::criteria;
use release_gate::digest::Digest;
use release_gate::record::signers;
use release_gate::record::statement::Predicate;
use release_gate::trust::{Settings, Tag};

use super::commands::{Check, Sign, verify};
use super::memory::{Content, Memory, Repository, Shared};
use super::world::{Answer, Commit, Setup, Signature, Site, World};

fn settings(setup: Setup) -> Arc<Settings> {
    static KNOWN: Shared<Setup, Arc<Settings>> = Shared::new();
    let file = |path: &str, text: String| criteria::Source { path: path.into(), bytes: text.into() };
    KNOWN.get(setup, || {
        let files = [file(criteria::PATH, setup.criteria().to_string()), file(signers::PATH, setup.signers_file())];
        Arc::new(Settings::parse(&files, None))
    })
}

#[derive(Default)]
pub struct InMemory {
    memory: Memory,
    sites: BTreeMap<Site, Repository>,
}

impl InMemory {
    fn site(&mut self, site: Site) -> &mut Repository {
        self.sites.entry(site).or_default()
    }

    fn may_send(&self, site: Site, id: Digest) -> bool {
        let Some(Predicate::Release(record)) = &self.memory.records[&id].predicate else { return true };
        let (own, theirs) = (&self.sites[&site], &self.sites[&Site::Server]);
        let Some(tag) = own.tags.get(&record.tag).filter(|tag| tag.pins.allows_release_record(id)) else {
            return false;
        };
        let unpushed =
            own.tags.values().filter(|tag| tag.pins.release.is_some() && !theirs.tags.contains_key(&tag.name));
        let pushed = self.memory.push(own.clone(), &unpushed.cloned().collect::<Vec<_>>(), tag);
        pushed.is_ok() || theirs.tags.contains_key(&tag.name)
    }
}

impl World for InMemory {
    fn commit(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool, changed: &'static str) {
        let content = Content { settings: settings(setup), changed: changed.into(), author: "dev".into() };
        self.memory.commit(parents, content, is_on_main);
    }

    fn check(&mut self, site: Site, commit: Commit, key: &str, tests: &'static str) -> Answer {
        let check = Check { commit, key, tests, ..Check::default() };
        self.memory.check(self.sites.entry(site).or_default(), check).map(drop)
    }

    fn sign(&mut self, site: Site, signature: Signature, commit: Commit, key: &str) -> Answer {
        let sign = Sign { signature, commit, project: None, key, on_behalf_of: None };
        self.memory.sign(self.sites.entry(site).or_default(), sign)
    }

    fn status(&mut self, site: Site, commit: Commit) -> Answer {
        self.memory.status(self.sites.entry(site).or_default(), commit, &None)
    }

    fn tag(&mut self, site: Site, name: &str, commit: Commit, key: Option<&str>) -> Answer {
        let release_record = self.memory.tag(self.sites.entry(site).or_default(), name, commit, key)?;
        self.site(site).unsent.extend(release_record);
        Ok(())
    }

    fn tag_by_hand(&mut self, site: Site, name: &str, commit: Commit) {
        let tag = Tag::new(name, self.memory.commits[commit].id, "");
        self.site(site).tags.insert(name.to_owned(), tag);
    }

    fn delete_tag(&mut self, site: Site, name: &str) {
        self.site(site).tags.remove(name);
    }

    fn fetch(&mut self, site: Site) {
        let server = self.site(Site::Server).clone();
        self.site(site).records.extend(server.records);
        self.site(site).tags.extend(server.tags);
    }

    fn sync(&mut self, site: Site) -> bool {
        self.fetch(site);
        let lacking = self.sites[&site].records.difference(&self.sites[&Site::Server].records);
        let sent: Vec<_> = lacking.copied().filter(|&id| self.may_send(site, id)).collect();
        self.site(site).unsent.retain(|id| !sent.contains(id));
        self.site(Site::Server).records.extend(&sent);
        !sent.is_empty()
    }

    fn may_push(&mut self, site: Site, name: &str) -> Answer {
        let tag = &self.sites[&site].tags[name];
        self.memory.push(self.sites[&site].clone(), std::slice::from_ref(tag), tag)
    }

    fn push(&mut self, site: Site, name: &str) -> Answer {
        let tag = self.sites[&site].tags[name].clone();
        self.memory.push(self.sites[&Site::Server].clone(), std::slice::from_ref(&tag), &tag)?;
        self.site(Site::Server).tags.insert(name.to_owned(), tag);
        Ok(())
    }

    fn audit(&mut self, site: Site) -> BTreeMap<String, Answer> {
        let repository = &self.sites[&site];
        let audit = self.memory.ask(repository, self.memory.main, |history| {
            Ok(repository.tags.values().map(|tag| (tag.name.clone(), verify(history, tag))).collect())
        });
        audit.unwrap()
    }

    fn clone_afresh(&mut self, site: Site) {
        *self.site(site) = self.sites[&Site::Server].clone();
    }

    fn smuggle(&mut self, from: Site, to: Site, name: &str) {
        let from = self.sites[&from].clone();
        self.site(to).records.extend(from.records);
        self.site(to).tags.insert(name.to_owned(), from.tags[name].clone());
    }

    fn sign_unknown(&mut self, site: Site, commit: Commit, key: &str) {
        let id = self.memory.commits[commit].id;
        self.memory.append(self.sites.entry(site).or_default(), id, key, None);
    }
}
