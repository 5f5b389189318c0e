//! Stops deployments, or releases too, for a time.

use std::path::PathBuf;

use jiff::Timestamp;

use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt};
use super::ledger::write_entry;
use super::signing::check_reason;
use super::view::{Focus, View};
use crate::environments::Freeze;
use crate::error::Error;
use crate::record::entry::{Entry, Event};
use crate::record::events::{NewFreeze, Thaw};
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::release::{History, Obstacle};
use crate::words::{fold, moment};

/// A freeze to begin or to lift. With no environment, it is about all environments and about releases.
pub struct Request {
    pub environment: Option<String>,
    pub action: Action,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// To begin a freeze, or to end those that are in force.
pub enum Action {
    Freeze { until: Timestamp, reason: String },
    Lift { reason: Option<String> },
}

/// Gives the freezes that it began or lifted, as they now stand. The entries stay in this clone until `sync`.
pub fn freeze(environment: &ProcessContext, request: &Request) -> ActionResult<Vec<Freeze>> {
    let repo = environment.repo()?;
    let mut view = View::open(&repo, &Focus::from_head(&repo, &request.trust))?;
    let history = view.history()?;
    let events = draft_events(&history, request)?;
    let key = environment.required_key(request.key.as_deref(), &repo, &history)?;
    let mut ids = Vec::new();
    for event in events {
        let history = view.history()?;
        let entry = Entry::draft(history.state.start(), event, Note::default(), Vec::new());
        ids.push(if let Event::Thaw(thaw) = &entry.body.event { thaw.freeze } else { entry.id });
        let lacks_role = || Attempt::Ask.refused(None, history.lacks_role(&key.public.fingerprint, &[Role::Approve]));
        write_entry(&view, &history, &entry, &key, || Ok(()))?.ok_or_else(lacks_role)?;
        view.refresh()?;
    }
    Ok(view.folded.state.freezes.iter().filter(|freeze| ids.contains(&freeze.id)).cloned().collect())
}

fn draft_events(history: &History, request: &Request) -> ActionResult<Vec<Event>> {
    let root = history.root().ok_or_else(|| Attempt::Ask.refused(None, Obstacle::NoSigners))?;
    let time = history.now;
    let environment = request.environment.as_deref().map(|typed| agreed_spelling(history, typed)).transpose()?;
    match &request.action {
        Action::Freeze { until, .. } if *until <= time => {
            Err(Error::new(format!("--until {} has passed", moment(*until))).next("Give a later day or time.").into())
        }
        Action::Freeze { until, reason } => {
            check_reason(reason)?;
            Ok(vec![Event::Freeze(NewFreeze { environment, until: *until, reason: reason.trim().into(), root, time })])
        }
        Action::Lift { reason } => {
            reason.as_deref().map(check_reason).transpose()?;
            let in_force = history.state.freezes_on(environment.as_deref(), time);
            let own = in_force.filter(|freeze| freeze.body.environment == environment);
            let thaw = |freeze: &Freeze| Event::Thaw(Thaw { freeze: freeze.id, reason: reason.clone(), root, time });
            let events: Vec<_> = own.map(thaw).collect();
            if events.is_empty() {
                let error =
                    Error::new(format!("no freeze of {} is in force", environment.unwrap_or("everything".into())));
                return Err(error
                    .next("`release-gate deployed` lists the freezes. Name one as it was named.")
                    .refusal()
                    .into());
            }
            Ok(events)
        }
    }
}

/// The environment's name as the terms spell it. An unknown name is refused, because it would freeze nothing.
fn agreed_spelling(history: &History, typed: &str) -> ActionResult<String> {
    let known = history.terms().places().find(|place| fold(&place.environment) == fold(typed));
    let unknown = || Attempt::Ask.refused(None, Obstacle::no_environment(typed, history.terms().places()));
    known.map(|place| place.environment).ok_or_else(unknown)
}
