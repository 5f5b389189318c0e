//! Reads the entry in a commit of the ledger, and checks the signatures on all that it holds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::chain::{ENTRY, Link, RECORDS};
use super::entry::{Body, Entry, Event, SignedBy, Text};
use super::envelope::{self, unverified_payload};
use super::note::Note;
use super::public_key::KeyRing;
use super::signers::Signers;
use crate::criteria::{self, CriteriaFile};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::catalog;
use crate::repo::Repo;

/// What an entry claims, before its signature is looked at.
pub struct UnverifiedEntry {
    pub id: Digest,
    pub body: Arc<Body>,
    line: Vec<u8>,
}

impl UnverifiedEntry {
    /// `None` if the commit holds no entry that this version can read.
    pub fn read(repo: &Repo, link: Link) -> Result<Option<Self>> {
        let Some(line) = link.file(repo, ENTRY)? else { return Ok(None) };
        let Some(payload) = unverified_payload(line.trim_ascii()) else { return Ok(None) };
        let body = Body::decode(&payload).filter(|body| body.event.is_about_deployment() == link.is_about_deployment);
        Ok(body.map(|body| Self { id: Digest::of(payload), body: Arc::new(body), line }))
    }

    /// As `read`, for each. A file that many commits hold is read once, so junk costs only its own size.
    pub fn read_each(repo: &Repo, links: &[Link]) -> Result<Vec<Option<Arc<Self>>>> {
        let file_of = |repo: &Repo, link: &Link| Ok((repo.entry(link.tree, ENTRY)?, link.is_about_deployment));
        let files: Vec<_> = repo.map_parallel(links, file_of).into_iter().collect::<Result<_>>()?;
        // In the ledger's order, each file is packed as a change to one that was just read.
        let mut seen = HashSet::default();
        let distinct: Vec<_> = files.iter().zip(links).filter(|(file, _)| seen.insert(*file)).collect();
        let read =
            repo.map_parallel(&distinct, |repo, &(file, &link)| Ok((file, Self::read(repo, link)?.map(Arc::new))));
        let claims: HashMap<_, _> = read.into_iter().collect::<Result<_>>()?;
        Ok(files.iter().map(|file| claims.get(file).cloned().flatten()).collect())
    }

    /// Whether the keys that count may be others after it.
    pub fn may_change_signers(&self) -> bool {
        matches!(self.body.event, Event::Start(_) | Event::Terms(_))
    }

    /// `None` if it needs a key, and neither `signers` nor those that it brings signed it.
    pub fn open(&self, repo: &Repo, link: Link, signers: &Signers, parsed: &ParsedCriteria) -> Result<Option<Entry>> {
        let mut texts = BTreeMap::new();
        let ring: KeyRing = signers.ring();
        let mut wider = ring.clone();
        if let Some(digest) = self.signers_text()
            && let Some(bytes) = link.text(repo, digest)?
        {
            let own = Signers::parse(&bytes).map(Arc::new);
            wider.extend(own.iter().flat_map(|own| own.ring()));
            texts.insert(digest, own.map_or(Text::Unreadable, Text::Signers));
        }
        let opened = envelope::open(self.line.trim_ascii(), &wider).ok().filter(|opened| opened.is_in_toto);
        let signed_by = match opened.and_then(|opened| opened.keys.into_iter().next()) {
            Some(key) => SignedBy::Key(key),
            None if self.body.event.rests_on_quorum() => SignedBy::Nobody,
            None => return Ok(None),
        };

        let mut records = Note::open(&link.file(repo, RECORDS)?.unwrap_or_default(), None, &ring);
        records.retain(|id| self.body.records.contains(&id));
        for digest in self.criteria_texts(&records) {
            texts.extend(parsed.criteria(repo, link, digest)?.map(|text| (digest, text)));
        }
        let (id, body) = (self.id, self.body.clone());
        Ok(Some(Entry { id, signed_by, body, records: Arc::new(records), texts }))
    }

    fn signers_text(&self) -> Option<Digest> {
        match &self.body.event {
            Event::Start(start) => Some(start.signers),
            Event::Terms(terms) => terms.proposal.signers,
            _ => None,
        }
    }

    fn criteria_texts(&self, records: &Note) -> Vec<Digest> {
        match &self.body.event {
            Event::Start(start) => {
                let of_old = start.old.iter().flat_map(|old| &old.releases).map(|release| release.criteria);
                start.projects.iter().filter_map(|project| project.criteria).chain(of_old).collect()
            }
            Event::Terms(terms) => terms.proposal.projects.iter().filter_map(|project| project.criteria).collect(),
            Event::Release(_) | Event::Deploy(_) => {
                records.decisions.iter().map(|decision| decision.body.criteria.sha256).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The criteria that have been parsed. A thousand releases share a few.
#[derive(Default)]
pub struct ParsedCriteria(Mutex<BTreeMap<Digest, Text>>);

impl ParsedCriteria {
    /// Each entry must hold its own copy, so that no other entry decides whether it can be read.
    fn criteria(&self, repo: &Repo, link: Link, digest: Digest) -> Result<Option<Text>> {
        let Some(bytes) = link.text(repo, digest)? else { return Ok(None) };
        let mut parsed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let text = parsed.entry(digest).or_insert_with(|| {
            let loaded = catalog::load(&CriteriaFile { path: criteria::PATH.into(), bytes }, None);
            loaded.map_or(Text::Unreadable, |loaded| Text::Criteria(Arc::new(loaded)))
        });
        Ok(Some(text.clone()))
    }
}
