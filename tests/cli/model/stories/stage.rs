//! The one repository in which a story is played.

use release_gate::digest::Digest;
use release_gate::gates::Verdict;
use release_gate::record::statement::{Digests, Predicate, Subject};
use release_gate::repo::Id;
use release_gate::trust::{self, Occasion, Pins, Tag};

use super::files::Files;
use super::forgery::forged;
use super::line::Line;
use crate::model::commands::{Check, Sign, assess_tag, verify};
use crate::model::memory::{Content, Memory, Repository};
use crate::model::world::{Answer, Signature};

#[derive(Clone, Default)]
pub struct Stage {
    memory: Memory,
    repository: Repository,
    /// What `show` brings back.
    hidden: Repository,
    files: Vec<Files>,
    /// Oldest first.
    signed: Vec<Digest>,
}

impl Stage {
    pub fn play(&mut self, line: &Line) -> Answer {
        let answer = self.answer(line);
        let new: Vec<_> = self.memory.records.keys().filter(|id| !self.signed.contains(id)).copied().collect();
        self.signed.extend(new);
        answer
    }

    fn answer(&mut self, line: &Line) -> Answer {
        match line.verb {
            "check" => return self.check(line),
            "approve" => return self.sign(line, Signature::Approve),
            "override" => return self.sign(line, Signature::Override),
            "withdraw" => return self.sign(line, Signature::Withdraw),
            "tag" => return self.tag(line),
            "release" => return self.check(line).and_then(|()| self.tag(line)),
            "status" => return self.memory.status(&self.repository, line.commit(), &line.project()),
            "verify" => return self.verify(line),
            "audit" => return self.audit(line),
            "push" => return self.push(line),
            "forge" => return self.forge(line),
            "hide" => return self.hide(line),
            "commit" => self.commit(line),
            "git-tag" => self.tag_by_hand(line),
            "unknown" => {
                let id = self.id(line);
                self.memory.append(&mut self.repository, id, line.option("by").unwrap_or("qa"), None);
            }
            "trust" => self.repository.trusted.push(self.id(line)),
            "show" => self.show(),
            other => panic!("there is no step called {other}"),
        }
        Ok(())
    }

    fn id(&self, line: &Line) -> Id {
        self.memory.commits[line.commit()].id
    }

    fn record_numbered(&self, number: &str) -> Digest {
        self.signed[number.parse::<usize>().unwrap() - 1]
    }

    fn commit(&mut self, line: &Line) {
        assert_eq!(line.commit(), self.files.len(), "commits are numbered in order");
        let parents: Vec<_> = match line.option("on") {
            Some(parents) => parents.split(',').map(|parent| parent.parse().unwrap()).collect(),
            None => line.commit().checked_sub(1).into_iter().collect(),
        };
        let mut files = parents.first().map(|&parent| self.files[parent].clone()).unwrap_or_default();
        let before = files.clone();
        for (name, value) in line.options.iter().filter(|(name, _)| !["on", "changes", "author"].contains(name)) {
            files.set(name, value);
        }
        let changed = line.option("changes").unwrap_or("code");
        assert!(changed == "code" || files == before, "a commit that changes only {changed} changes no setting");
        let author = line.option("author").unwrap_or("dev").into();
        let is_on_main = parents.first().is_none_or(|&parent| parent == self.memory.main);
        self.memory.commit(
            &parents,
            Content { settings: files.settings(), changed: changed.into(), author },
            is_on_main,
        );
        self.files.push(files);
    }

    fn check(&mut self, line: &Line) -> Answer {
        let check = Check {
            commit: line.commit(),
            project: line.project(),
            key: line.option("by").unwrap_or("ci"),
            tests: &line.option("tests").unwrap_or("a,b").replace(',', " "),
            since: line.option("since").map(|since| since.parse().unwrap()),
            artifacts: line.option("artifact").map(artifact).into_iter().collect(),
        };
        match self.memory.check(&mut self.repository, check)? {
            Verdict::Go | Verdict::GoWithConditions => Ok(()),
            verdict => Err(verdict.name().into()),
        }
    }

    fn sign(&mut self, line: &Line, signature: Signature) -> Answer {
        let (key, on_behalf_of) = (line.option("by").unwrap_or("qa"), line.option("for"));
        let sign = Sign { signature, commit: line.commit(), project: line.project(), key, on_behalf_of };
        self.memory.sign(&mut self.repository, sign)
    }

    fn tag(&mut self, line: &Line) -> Answer {
        let key = Some(line.option("by").unwrap_or("ci")).filter(|&key| key != "nobody");
        self.memory.tag(&mut self.repository, line.words[0], line.commit(), key).map(drop)
    }

    fn tag_by_hand(&mut self, line: &Line) {
        let mut pins = Pins::default();
        for number in line.option("pins").iter().flat_map(|numbers| numbers.split(',')) {
            let id = self.record_numbered(number);
            match self.memory.records[&id].predicate {
                Some(Predicate::Decision(_)) => pins.decisions.push(id),
                Some(Predicate::Release(_)) => pins.release = Some(id),
                _ => pins.approvals.push(id),
            }
        }
        let tag = Tag::new(line.words[0], self.id(line), &pins.to_trailers());
        self.repository.tags.insert(tag.name.clone(), tag);
    }

    fn tag_named(&self, name: &str) -> Result<&Tag, String> {
        self.repository.tags.get(name).ok_or("no-such-tag".into())
    }

    fn verify(&self, line: &Line) -> Answer {
        let tag = self.tag_named(line.words[0])?;
        self.memory.ask(&self.repository, self.memory.main, |history| {
            verify(history, tag)?;
            let bound = assess_tag(history, tag, Occasion::Audit)?.artifacts;
            match line.option("artifact").map(artifact) {
                Some(artifact) if !bound.contains(&artifact) => Err("not-bound".into()),
                _ => Ok(()),
            }
        })
    }

    /// Whether `verify --all` lets this tag pass, as it does a tag that people have answered for.
    fn audit(&self, line: &Line) -> Answer {
        let tag = self.tag_named(line.words[0])?;
        self.memory.ask(&self.repository, self.memory.main, |history| {
            let audit = assess_tag(history, tag, Occasion::Audit)?;
            if trust::acknowledged(history, &audit).unwrap().is_some() { Ok(()) } else { verify(history, tag) }
        })
    }

    fn push(&self, line: &Line) -> Answer {
        let arriving = line.words.iter().map(|name| self.tag_named(name).cloned()).collect::<Result<Vec<_>, _>>()?;
        self.memory.push(self.repository.clone(), &arriving, &arriving[0])
    }

    fn forge(&mut self, line: &Line) -> Answer {
        let last = *self.signed.last().ok_or("no-such-record")?;
        for (claim, value) in &line.options {
            let record = forged(&self.memory, self.memory.records[&last].clone(), claim, value);
            self.memory.records.insert(last, record.ok_or("no-such-claim")?);
        }
        Ok(())
    }

    fn hide(&mut self, line: &Line) -> Answer {
        if let [name] = line.words[..] {
            let tag = self.repository.tags.remove(name).ok_or("no-such-tag")?;
            self.hidden.tags.insert(name.into(), tag);
            return Ok(());
        }
        let commit = self.id(line);
        let only = line.option("record").map(|number| self.record_numbered(number));
        for (&id, record) in &self.memory.records {
            if record.commit != commit || only.is_some_and(|only| only != id) {
                continue;
            }
            match (line.words[0], &record.predicate) {
                ("facts", Some(Predicate::Decision(decision))) => _ = self.repository.lost_facts.insert(decision.facts),
                ("records", _)
                | ("decisions", Some(Predicate::Decision(_)))
                | ("sign-offs", Some(Predicate::Approval(_) | Predicate::Override(_)))
                | ("release-records", Some(Predicate::Release(_)))
                | ("withdrawals", Some(Predicate::Withdrawal(_) | Predicate::Lift(_))) => {
                    self.repository.records.remove(&id);
                    self.hidden.records.insert(id);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn show(&mut self) {
        self.repository.records.append(&mut self.hidden.records);
        self.repository.tags.append(&mut self.hidden.tags);
        self.repository.lost_facts.clear();
    }
}

fn artifact(name: &str) -> Subject {
    Subject { name: name.into(), digest: Digests { git_commit: None, sha256: Digest::of(name) } }
}
