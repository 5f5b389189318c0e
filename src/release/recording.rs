//! Whether a check may be recorded, and recording it.

use std::path::{Path, PathBuf};

use super::check::{Checked, Position, Request};
use super::standing::{Decided, Standing};
use crate::criteria::Input;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::hash_file;
use crate::gates::{self, Baseline, Figures, RULES_VERSION, Verdict};
use crate::record::key::{KEY_CONFIG, KEY_VARIABLE, Key, KeySource};
use crate::record::signers::{self, Role};
use crate::record::statement::{DecisionRecord, Digests, EvidenceHash, Predicate, Statement, Subject};
use crate::record::store::{self, FACTS, RAW};
use crate::record::{envelope, facts};
use crate::repo::{Checkout, Repo};
use crate::words::some_of;

pub enum Recorded {
    New {
        id: Digest,
        signer: String,
    },
    /// It repeats the ruling decision.
    Reused {
        id: Digest,
    },
    /// With the reason.
    Preview(String),
}

impl Recorded {
    pub fn id(&self) -> Option<Digest> {
        match self {
            Self::New { id, .. } | Self::Reused { id } => Some(*id),
            Self::Preview(_) => None,
        }
    }
}

/// The key to sign with and its signer's name, or why this check is a preview.
pub type Permit = Result<(Key, String), String>;

pub fn permit(request: &Request, position: &Position, checkout: &Checkout, are_criteria_own: bool) -> Result<Permit> {
    let preview = |reason: String| Ok(Err(reason));
    let Some(standing) = &position.standing else {
        return preview(format!("no {} is committed. Run `release-gate init`, then commit that folder", signers::PATH));
    };
    let foreign_criteria = "the criteria are not the commit's own. Commit them";
    let released = format!("this commit is already a verified release ({})", standing.verdict_in_words());
    let reasons = [
        (request.dry_run, "it is a dry run"),
        (request.changed.is_some(), "the changes come from --changed, and not from git"),
        (!position.covers_last_release(), "--since leaves out changes made since the last release"),
        (!are_criteria_own && (request.choice.criteria.is_some() || checkout.edits.is_empty()), foreign_criteria),
        (position.chain.is_released(position.commit, &standing.project), &released),
    ];
    if let Some((_, reason)) = reasons.iter().find(|(applies, _)| *applies) {
        return preview(reason.to_string());
    }
    let Some(source) = KeySource::find(request.key.as_deref(), position.chain.repo)? else {
        return preview(format!("there is no key. Pass --key, or set {KEY_VARIABLE} or git config {KEY_CONFIG}"));
    };
    let modified: Vec<_> = checkout.edits.keys().collect();
    let signer = if modified.is_empty() {
        position.chain.require_pinned_records(standing)?;
        source.load().and_then(|key| Ok((decider(position, standing, &key)?, key)))
    } else {
        Err(Error::new(format!("tracked files are modified: {}", some_of(&modified))).next("Commit or restore them."))
    };
    match signer {
        Ok((name, key)) => Ok(Ok((key, name))),
        // A pipeline that was handed a key must not pass without its record.
        Err(error) if source.is_explicit() => {
            Err(Error { causes: error.causes.iter().map(|cause| format!("cannot record: {cause}")).collect(), ..error })
        }
        Err(error) => preview(error.to_string().trim_end_matches('.').to_owned()),
    }
}

/// The key's name, if it may decide here. A key that only this commit lists may, pending approval.
fn decider(position: &Position, standing: &Standing, key: &Key) -> Result<String> {
    let fingerprint = &key.public.fingerprint;
    if let Some(release) = position.chain.removal_for(position.commit, fingerprint, Role::Decide) {
        return Err(
            Error::new(format!("the key {fingerprint} was removed in {}", release.tag.name)).next("Use a current key.")
        );
    }
    let lists = [Some(&standing.terms.signers), standing.own.valid_signers()].into_iter().flatten();
    let signer =
        lists.filter(|signers| signers.allows(fingerprint, Role::Decide)).find_map(|signers| signers.find(fingerprint));
    let lacks_role = || {
        Error::new(format!("the key {fingerprint} does not have the role `decide`"))
            .next("Use a key that has it, or add this one with `release-gate signers add`.")
    };
    signer.map(|signer| signer.name.clone()).ok_or_else(lacks_role)
}

pub fn record(
    checked: &mut Checked,
    permit: Permit,
    request: &Request,
    position: &Position,
    locations: &[PathBuf],
) -> Result<()> {
    let (repo, commit) = (position.chain.repo, position.commit);
    let artifacts = request.artifacts.iter().map(|path| artifact(path)).collect::<Result<Vec<_>>>()?;
    let (standing, (key, signer)) = match (&position.standing, permit) {
        (Some(standing), Ok(signer)) => (standing, signer),
        (standing, permit) => {
            checked.recorded = Recorded::Preview(permit.err().unwrap_or_default());
            let needs_person = standing.as_ref().filter(|_| checked.decision.verdict == Verdict::NeedsPerson);
            checked.next_step =
                needs_person.map(|standing| format!("Record it. {}", standing.who_can(Role::Approve, None)));
            return Ok(());
        }
    };
    if request.keep_evidence {
        keep_evidence(repo, checked, locations)?;
    }
    let is_current = |decided: &&Decided| {
        standing.unsound(decided).is_none()
            && position.chain.removal_for(commit, &decided.record.key, Role::Decide).is_none()
    };
    let repeated = standing.latest().filter(is_current).filter(|decided| {
        repeats(checked, &artifacts, decided)
            && matches!(store::read_blob(repo, FACTS, decided.record.body.facts), Ok(Some(_)))
    });
    let mut standing = standing.clone();
    if let Some(decided) = repeated {
        checked.recorded = Recorded::Reused { id: decided.record.id };
    } else {
        let body = store_facts(repo, checked, &standing)?;
        let subjects = [store::subject(repo, commit)?].into_iter().chain(artifacts).collect();
        let (id, line) = envelope::seal(&Statement::new(subjects, Predicate::Decision(Box::new(body.clone()))), &key)?;
        store::append(repo, commit, &line)?;
        let record = super::standing::Signed { id, key: key.public.fingerprint, signer: signer.clone(), body };
        standing.decisions = vec![Decided { record, artifacts: Vec::new(), is_pending: false }];
        checked.recorded = Recorded::New { id, signer };
    }
    checked.next_step = Some(match standing.latest().and_then(|decided| standing.unsigned(decided)) {
        Some(obstacle) => obstacle.next_step,
        None if checked.decision.verdict >= Verdict::NeedsPerson => {
            format!("It is already signed off: {}. Tag it with `release-gate tag NAME`.", standing.verdict_in_words())
        }
        None => "Tag it with `release-gate tag NAME`.".into(),
    });
    Ok(())
}

fn artifact(path: &Path) -> Result<Subject> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Subject { name, digest: Digests { git_commit: None, sha256: hash_file(path)? } })
}

fn evidence_hashes(checked: &Checked) -> Vec<EvidenceHash> {
    checked
        .inputs
        .facts
        .files
        .iter()
        .map(|file| EvidenceHash { path: file.path.clone(), kind: file.kind.clone(), sha256: file.sha256 })
        .collect()
}

/// Times and counts of earlier runs may differ between two checks that are the same.
fn repeats(checked: &Checked, artifacts: &[Subject], earlier: &Decided) -> bool {
    let then = &earlier.record.body;
    let result = |gate: &Figures| (gate.id.clone(), gate.status, gate.effect);
    (then.verdict, then.strict, &then.summary)
        == (checked.decision.verdict, checked.inputs.strict, &checked.decision.summary)
        && then.gates.iter().map(result).eq(checked.decision.gates.iter().map(|gate| result(&gate.figures)))
        && then.evidence == evidence_hashes(checked)
        && then.since.as_ref().map(|since| &since.commit) == checked.since.as_ref().map(|since| &since.commit)
        && artifacts.iter().all(|artifact| earlier.artifacts.contains(artifact))
}

/// The facts go in before the note that names them, so a crash between the two harms nothing.
fn store_facts(repo: &Repo, checked: &Checked, standing: &Standing) -> Result<DecisionRecord> {
    let Checked { inputs, decision, .. } = checked;
    let write = |repo: Repo, bytes: Vec<u8>| Ok::<_, Error>((Digest::of(&bytes), repo.write_blob(&bytes)?));
    let (one, other) = (repo.clone(), repo.clone());
    let has_tests = inputs.facts.reports_of(Input::Junit).next().is_some();
    let (stored, troubles) = rayon::join(
        || write(one, facts::encode(inputs)?),
        || has_tests.then(|| write(other, facts::encode(&gates::troubles(inputs))?)).transpose(),
    );
    let (stored, troubles) = (stored?, troubles?);
    store::file_blobs(repo, FACTS, &[stored].into_iter().chain(troubles).collect::<Vec<_>>())?;
    let baseline = match inputs.history.baseline {
        Baseline::Found { decision, .. } => Some(decision),
        _ => None,
    };
    let blocking = decision.gates.iter().filter(|gate| gate.figures.verdict(inputs.strict) == Verdict::NoGo);
    Ok(DecisionRecord {
        verdict: decision.verdict,
        project: checked.project.clone(),
        label: checked.label.clone(),
        time: inputs.now,
        strict: inputs.strict,
        gates: decision.gates.iter().map(|gate| gate.figures.clone()).collect(),
        summary: decision.summary.clone(),
        plan: decision.plan.clone(),
        criteria: checked.criteria.clone(),
        evidence: evidence_hashes(checked),
        since: checked.since.clone(),
        anchor: standing.terms.to_record(),
        root: standing.terms.root.to_string(),
        supersedes: standing.decisions.iter().map(|decided| decided.record.id).collect(),
        read: baseline.into_iter().chain(inputs.history.runs.iter().map(|run| run.decision)).collect(),
        blocking: blocking.map(|gate| (gate.figures.id.clone(), gate.extent)).collect(),
        facts: stored.0,
        troubles: troubles.map(|(digest, _)| digest),
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        rules_version: RULES_VERSION,
    })
}

fn keep_evidence(repo: &Repo, checked: &Checked, locations: &[PathBuf]) -> Result<()> {
    let mut blobs = Vec::new();
    for (file, location) in
        checked.inputs.facts.files.iter().zip(locations).filter(|(file, _)| file.sha256 != Digest::default())
    {
        if file.bytes > store::MAX_BLOB_BYTES {
            return Err(Error::new(format!(
                "{} is larger than the limit of 2 GiB for kept evidence",
                file.shown_path()
            ))
            .next("Archive it elsewhere, and leave out --keep-evidence."));
        }
        let bytes = std::fs::read(location).context(file.shown_path())?;
        if Digest::of(&bytes) != file.sha256 {
            return Err(Error::new(format!("{} changed after it was read", file.shown_path()))
                .next("Let the step that writes it finish, then check again."));
        }
        blobs.push((file.sha256, repo.write_blob(&bytes)?));
    }
    store::file_blobs(repo, RAW, &blobs)
}
