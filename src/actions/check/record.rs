//! Stores a decision, its facts, and the evidence files if they are to be kept.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::permit::Grant;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceRole;
use crate::gates::{self, Inputs};
use crate::kinds::Facts;
use crate::record::layout::{FACTS, MAX_BLOB_BYTES, RAW};
use crate::record::statement::{DecisionRecord, Predicate, Statement};
use crate::record::store::{self, Blob, Blobs};
use crate::record::{envelope, facts};
use crate::release::{CheckResults, Position};
use crate::repo::{Id, Repo};

/// A decision that is signed, or one that the notes have already.
pub struct Prepared {
    pub id: Digest,
    pub grant: Grant,
    /// `None` if it repeats one whose facts are still here.
    pub new: Option<Unstored>,
}

/// What is still to be filed.
pub struct Unstored {
    line: Vec<u8>,
    blobs: Vec<Blob>,
    /// The tree on which it is filed too.
    tree: Option<Id>,
}

/// Signs the decision, and moves no ref.
pub fn prepare(
    repo: &Repo,
    position: &Position,
    grant: Grant,
    found: CheckResults,
    encoded_inputs: &[u8],
) -> Result<Prepared> {
    let inputs = found.inputs;
    let mut draft = position.draft_decision(grant.root, found)?;
    if let Some(earlier) = position.repeated(&draft)?
        && matches!(Blobs::open(repo, FACTS)?.read(repo, earlier.body.facts), Ok(Some(_)))
    {
        return Ok(Prepared { id: earlier.id, grant, new: None });
    }
    let blobs = write_facts(repo, inputs, encoded_inputs, &mut draft)?;
    let tree = position.tree_to_file_on(&draft)?;
    let statement = Statement::new(store::subject(repo, position.commit())?, Predicate::Decision(Box::new(draft)));
    let sealed = envelope::seal(&statement, &grant.key)?;
    Ok(Prepared { id: sealed.id, grant, new: Some(Unstored { line: sealed.line, blobs, tree }) })
}

fn write_facts(repo: &Repo, inputs: &Inputs, encoded_inputs: &[u8], draft: &mut DecisionRecord) -> Result<Vec<Blob>> {
    let (one, other) = (repo.clone(), repo.clone());
    let has_tests = inputs.facts.files.read_as(EvidenceRole::JUNIT).next().is_some();
    let write_inputs = move || Blob::write(&one, encoded_inputs);
    let write_troubles = move || Blob::write(&other, &facts::encode(&gates::troubles(inputs))?);
    let (stored, troubles) = rayon::join(write_inputs, || has_tests.then(write_troubles).transpose());
    let (stored, troubles) = (stored?, troubles?);
    draft.facts = stored.digest;
    draft.troubles = troubles.map(|blob| blob.digest);
    Ok([stored].into_iter().chain(troubles).collect())
}

/// The facts go in before the note that names them, so a crash between the two harms nothing.
pub fn store(repo: &Repo, commit: Id, decisions: &[&Unstored]) -> Result<()> {
    if decisions.is_empty() {
        return Ok(());
    }
    store::file_blobs(repo, FACTS, &decisions.iter().flat_map(|each| each.blobs.clone()).collect::<Vec<_>>())?;
    let mut lines = BTreeMap::<Id, Vec<&[u8]>>::new();
    for each in decisions {
        [commit].into_iter().chain(each.tree).for_each(|object| lines.entry(object).or_default().push(&each.line));
    }
    store::append_all(repo, commit, &lines)
}

/// Copies the reports into git, and fails if one has changed since it was read.
pub fn keep_evidence(repo: &Repo, facts: &Facts, locations: &[PathBuf]) -> Result<()> {
    let mut blobs = Vec::new();
    for (file, location) in facts.files.iter().zip(locations).filter(|(file, _)| file.sha256 != Digest::default()) {
        let path = file.shown_path();
        if file.bytes > MAX_BLOB_BYTES {
            return Err(Error::new(format!("{path} is larger than the limit of 2 GiB for kept evidence"))
                .next("Archive it elsewhere, and leave out --keep-evidence."));
        }
        let bytes = std::fs::read(location).context(path)?;
        if Digest::of(&bytes) != file.sha256 {
            return Err(Error::new(format!("{path} changed after it was read"))
                .next("Let the step that writes it finish, then check again."));
        }
        blobs.push(Blob::write(repo, &bytes)?);
    }
    store::file_blobs(repo, RAW, &blobs)
}
