//! What the server's `pre-receive` hook allows.

use super::judge::judge;
use super::update::Update;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::actions::ledger::{LedgerCopy, Reach, StartAcceptance, TRUST_CONFIG};
use crate::actions::settings;
use crate::actions::view::{Focus, View};
use crate::error::{Context, Result};
use crate::ledger::Fault;
use crate::record::chain::{BRANCH, LEDGER, Link};
use crate::record::layout::{FACTS, NOTES};
use crate::record::union::dropped;
use crate::release::Obstacle;
use crate::repo::{Id, Repo};

/// The key of git config that `hooks install --server` sets.
pub(super) const GUARDED_CONFIG: &str = "releaseGate.guarded";

fn refuse(name: &str, obstacle: Obstacle) -> Failure {
    Attempt::ServerUpdate(name.to_owned()).refused(None, obstacle)
}

/// Judges git's lines of `old new name`. If no root is pinned, the first release pins its own.
pub fn before_receive(mut before: Repo, input: &str) -> ActionResult<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    before.see_quarantine(scratch.path())?;
    let mut after = before.clone();
    let updates = Update::of_transaction(input);
    let mut changes = Vec::new();
    for update in &updates {
        after.suppose(update.name, update.new);
        require_records_kept(&before, update)?;
        changes.extend(update.tag_change(&before, true)?);
    }
    let (old_tip, new_tip) = (ledger_tip(&before)?, ledger_tip(&after)?);
    let is_shadowed = |update: &&Update| update.name == LEDGER && update.new.is_some() && update.new != new_tip;
    if let Some(update) = updates.iter().find(is_shadowed) {
        return Err(refuse(update.name, Obstacle::LedgerIsOnBranch));
    }
    after.suppose(LEDGER, new_tip);
    after.suppose(BRANCH, None);
    let has_nothing_to_judge = changes.is_empty() && old_tip == new_tip;
    if has_nothing_to_judge || is_bystander(&before, &after, &updates)? {
        return Ok(());
    }

    let arriving: Vec<_> = changes.iter().map(|change| change.name.as_str()).collect();
    let known_tags: Vec<_> = before.tags()?.into_iter().map(|tag| tag.name).collect();
    // The releases that a push deletes or moves are judged as what they were.
    for change in changes.iter().filter(|change| change.new.is_none()) {
        let name = format!("refs/tags/{}", change.name);
        after.suppose(&name, before.tip(&name)?);
    }
    let subject = after.default_branch().or(changes.iter().find_map(|change| Some(change.new.as_ref()?.commit)));
    let sight = if old_tip.is_none() && new_tip.is_some() {
        StartAcceptance::Offered(&known_tags)
    } else {
        StartAcceptance::Known
    };
    let added = added_to_ledger(&before, old_tip, new_tip)?;
    let reach = Reach::for_links(added.iter().copied().filter(|_| old_tip.is_some()));
    let added: foldhash::HashSet<_> = added.into_iter().map(|link| link.commit).collect();
    let view = View::open(&after, &Focus { subject, arriving: &arriving, sight, reach, ..Focus::default() })?;
    // A server with no ledger takes one whole.
    for step in view.folded.steps.iter().filter(|step| old_tip.is_some() && added.contains(&step.link.commit)) {
        match (&step.fault, &step.claim) {
            (None, _) => {}
            (Some(Fault::SecondStart), Some(claim)) => return Err(refuse(LEDGER, Obstacle::SecondStart(claim.id))),
            (Some(Fault::NeedsUpgrade(id)), _) => return Err(refuse(LEDGER, Obstacle::NeedsUpgrade(*id))),
            (Some(fault), _) => return Err(refuse(LEDGER, Obstacle::NotAdmitted(fault.clone()))),
        }
    }
    if changes.is_empty() {
        return view.load_entered().map(drop);
    }

    let history = view.history()?;
    for change in &changes {
        if let Some(stop) = judge(&history, change)? {
            return Err(Attempt::ServerUpdate(change.name.clone()).refused(stop.target.as_ref(), stop.obstacle));
        }
    }
    let brings_release = changes.iter().any(|change| history.state.release(&change.name).is_some());
    match history.root().filter(|&root| brings_release && after.has_commit(root)) {
        Some(root) if before.config(TRUST_CONFIG).is_none() => {
            Ok(before.program()?.set_config(TRUST_CONFIG, &[root.to_string()])?)
        }
        _ => Ok(()),
    }
}

/// The tip of the ledger: that of its branch where that exists, or else that of its own ref.
fn ledger_tip(repo: &Repo) -> Result<Option<Id>> {
    Ok(repo.tip(BRANCH)?.or(repo.tip(LEDGER)?))
}

/// The commits that the push adds to the ledger. It fails unless the ledger still starts with the old ones.
fn added_to_ledger(repo: &Repo, old_tip: Option<Id>, new_tip: Option<Id>) -> ActionResult<Vec<Link>> {
    let (old, new) = (LedgerCopy::at(repo, old_tip)?.published, LedgerCopy::at(repo, new_tip)?.published);
    let kept = old.iter().zip(&new).take_while(|(one, other)| one.commit == other.commit).count();
    if kept < old.len() {
        return Err(refuse(LEDGER, Obstacle::DropsRecords(old.len() - kept)));
    }
    Ok(new[kept..].to_vec())
}

/// Whether the hook comes from a folder that is shared with this repository, which never adopted the gate.
fn is_bystander(before: &Repo, after: &Repo, updates: &[Update]) -> Result<bool> {
    let is_guarded = before.config_flag(GUARDED_CONFIG) || before.config(TRUST_CONFIG).is_some();
    let has_records = before.tip(NOTES)?.is_some() || ledger_tip(before)?.or(ledger_tip(after)?).is_some();
    if before.config("core.hooksPath").is_none() || is_guarded || has_records {
        return Ok(false);
    }
    let mut commits = Vec::from_iter(before.default_branch());
    for update in updates {
        commits.extend(update.tag_at(before, update.new)?.map(|tag| tag.commit));
    }
    for commit in commits {
        if settings::folder_of(before, commit)?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Refuses an update of the notes or the facts that would lose any.
fn require_records_kept(repo: &Repo, update: &Update) -> ActionResult<()> {
    if ![NOTES, FACTS].contains(&update.name) {
        return Ok(());
    }
    // Reading a new ref also refuses one that later pushes could not read.
    let Some(old) = update.old.or(update.new) else { return Ok(()) };
    match dropped(repo, update.name, old, update.new)? {
        0 => Ok(()),
        lost => Err(refuse(update.name, Obstacle::DropsRecords(lost))),
    }
}
