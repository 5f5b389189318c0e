//! Stores a decision, its facts, and the evidence files if they are to be kept.

use std::path::PathBuf;

use super::permit::Grant;
use crate::actions::ledger::{Written, enter_due};
use crate::actions::view::View;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceKind;
use crate::gates::{self, Inputs};
use crate::kinds::Facts;
use crate::record::facts;
use crate::record::layout::{FACTS, MAX_BLOB_BYTES, RAW};
use crate::record::statement::{DecisionRecord, Predicate};
use crate::record::store::{self, Blob};
use crate::release::{Findings, Position};
use crate::repo::Repo;

/// A decision that is in the notes.
pub struct Stored {
    pub id: Digest,
    pub is_new: bool,
    pub written: Vec<Written>,
}

/// Signs and stores the decision, unless it only repeats one whose facts are still here.
pub fn record(view: &View, position: &Position, grant: &Grant, found: Findings) -> Result<Stored> {
    let (repo, inputs) = (view.records.repo, found.inputs);
    // A decision shows that there is a ledger, so the ledger comes first.
    let written = enter_due(view, position.history, Some(&grant.key))?;
    let mut draft = position.draft_decision(grant.root, found)?;
    if let Some(earlier) = position.repeated(&draft)?
        && matches!(store::read_blob(repo, FACTS, earlier.body.facts), Ok(Some(_)))
    {
        return Ok(Stored { id: earlier.id, is_new: false, written });
    }
    store_facts(repo, inputs, &mut draft)?;
    let tree = position.tree_to_file_on(&draft)?;
    let id = view.records.append(position.commit(), tree, Predicate::Decision(Box::new(draft)), &grant.key)?;
    Ok(Stored { id, is_new: true, written })
}

/// The facts go in before the note that names them, so a crash between the two harms nothing.
fn store_facts(repo: &Repo, inputs: &Inputs, draft: &mut DecisionRecord) -> Result<()> {
    let (one, other) = (repo.clone(), repo.clone());
    let has_tests = inputs.facts.files.read_as(EvidenceKind::JUNIT).next().is_some();
    let write_inputs = move || Blob::write(&one, &facts::encode(inputs)?);
    let write_troubles = move || Blob::write(&other, &facts::encode(&gates::troubles(inputs))?);
    let (stored, troubles) = rayon::join(write_inputs, || has_tests.then(write_troubles).transpose());
    let (stored, troubles) = (stored?, troubles?);
    store::file_blobs(repo, FACTS, &[&[stored], troubles.as_slice()].concat())?;
    draft.facts = stored.digest;
    draft.troubles = troubles.map(|blob| blob.digest);
    Ok(())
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
