//! Deployments and freezes in words, in tables and as JSON.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::csv::{joined, table};
use super::obstacles::{Wording, said, wording};
use super::page::{Block, Card, Page, Tone};
use super::render::Printable;
use super::{audit_json, release};
use crate::actions::deployed::{AuditedDeployment, Deployed, PlaceStatus};
use crate::actions::period::Period;
use crate::environments::Freeze;
use crate::environments::{Basis, Deployment, DeploymentOutcome, UnmetRule};
use crate::record::events::{NewFreeze, Place};
use crate::record::statement::Subject;
use crate::release::Approvers;
use crate::words::{count, list, moment, some_of};

pub(super) fn place_name(Place { project, environment }: &Place) -> String {
    project.as_ref().map_or(environment.clone(), |project| format!("{environment} ({project})"))
}

fn duration_in_words(span: SignedDuration) -> String {
    match span.as_mins() {
        minutes @ ..120 if span.as_secs() % 60 == 0 || minutes > 0 => count(minutes, "minute"),
        ..120 => count(span.as_secs(), "second"),
        _ => count((span.as_secs_f64() / 360.0).floor() / 10.0, "hour"),
    }
}

pub(super) fn freeze_in_words(freeze: &NewFreeze) -> String {
    let what = freeze.environment.as_ref().map_or("releases and deployments are".into(), |name| format!("{name} is"));
    format!("{what} frozen until {}: {}", moment(freeze.until), freeze.reason.trim_end_matches('.'))
}

pub(super) fn lack_in_words(lack: &UnmetRule) -> String {
    match lack {
        UnmetRule::NoSuchEnvironment => "the terms have no such environment".into(),
        UnmetRule::NotARelease => "it has no release tag, and this environment takes only releases".into(),
        UnmetRule::NotReleasable => "the ledger does not show it to be releasable".into(),
        UnmetRule::Withdrawn => "it was withdrawn".into(),
        UnmetRule::Frozen(freeze) => freeze_in_words(freeze),
        UnmetRule::Step { environment, ran: None, .. } => format!("it has not run in {environment}"),
        UnmetRule::Step { environment, ran: Some(ran), needed } => {
            format!(
                "it has run in {environment} for {}, and `minHours` asks for {}",
                duration_in_words(*ran),
                duration_in_words(*needed)
            )
        }
        UnmetRule::Approvals(lacking) => format!("it lacks {}", count(lacking, "approval")),
    }
}

/// Why a deployment is refused, and what to do. `this` is how a command names the release or the commit.
pub(super) fn refusal(this: &str, environment: &str, lacks: &[UnmetRule], who: &Approvers) -> Wording {
    let ask = super::obstacles::ask_to_sign(who, &format!("{this} --to {environment}"));
    let next_step = match lacks.first() {
        Some(UnmetRule::Frozen(_)) => {
            format!("Wait, or go back to a release that has run there. If it cannot wait: {ask}")
        }
        Some(UnmetRule::Step { environment: earlier, ran: None, .. }) => {
            format!("Run `release-gate deploy {this} --to {earlier}` first. If it cannot wait: {ask}")
        }
        Some(UnmetRule::Step { environment: earlier, .. }) => {
            format!("Let it run longer in {earlier}. If it cannot wait: {ask}")
        }
        Some(UnmetRule::Approvals(_)) => ask,
        Some(UnmetRule::NotARelease) => {
            "Name a release tag, or give the environment \"commits\": true in the criteria.".into()
        }
        _ => format!("`release-gate status {this}` says more."),
    };
    said(lacks.iter().map(lack_in_words).collect::<Vec<_>>().join("; "), next_step)
}

fn outcome_name(deployment: &Deployment) -> &'static str {
    match deployment.outcome() {
        DeploymentOutcome::Succeeded(_) => "succeeded",
        DeploymentOutcome::Failed(_) => "failed",
        DeploymentOutcome::NotHeardFrom => "started, and not heard from",
    }
}

/// All that makes it more than a plain deployment under the rules.
pub(super) fn exceptions(deployment: &Deployment) -> Vec<String> {
    let in_words = |lacks: &[UnmetRule]| lacks.iter().map(lack_in_words).collect::<Vec<_>>().join("; ");
    let basis = match &deployment.basis {
        Basis::Rules => None,
        Basis::GoingBack => Some("it had run there before".to_owned()),
        Basis::Overridden(lacks) => Some(format!("overridden, although {}", in_words(lacks))),
        Basis::Unallowed(lacks) => Some(format!("NOT ALLOWED: {}", in_words(lacks))),
    };
    basis.into_iter().chain(deployment.body.offline.iter().map(|reason| format!("offline: {reason}"))).collect()
}

fn remarks(audited: &AuditedDeployment) -> Vec<String> {
    let mut remarks = exceptions(&audited.deployment);
    remarks.extend(audited.obstacle.iter().map(|obstacle| format!("NOT ALLOWED: {}", wording(obstacle, None).cause)));
    remarks.extend(audited.is_withdrawn.then(|| "it is withdrawn".to_owned()));
    remarks
}

fn sign_offs(deployment: &Deployment) -> Vec<String> {
    deployment
        .sign_offs
        .iter()
        .map(|each| format!("{}: {}", release::signed_by(each), each.record.body.reason))
        .collect()
}

pub(super) fn artifact_name(artifact: &Subject) -> String {
    format!("{}@sha256:{}", artifact.name, artifact.digest.sha256)
}

fn json(audited: &AuditedDeployment) -> Value {
    let (deployment, body) = (&audited.deployment, &audited.deployment.body);
    let (outcome, ended) = match deployment.outcome() {
        DeploymentOutcome::Succeeded(time) => ("succeeded", Some(time)),
        DeploymentOutcome::Failed(time) => ("failed", Some(time)),
        DeploymentOutcome::NotHeardFrom => ("not-heard-from", None),
    };
    json!({
        "entry": deployment.id,
        "environment": body.to.place.environment,
        "project": body.to.place.project,
        "tag": body.release,
        "commit": body.to.commit.to_string(),
        "started": body.time,
        "ended": ended,
        "outcome": outcome,
        "signer": deployment.signer,
        "signOffs": deployment.sign_offs.iter().map(audit_json::sign_off).collect::<Value>(),
        "artifacts": body.artifacts.iter().map(audit_json::artifact).collect::<Value>(),
        "allowed": audited.was_allowed(),
        "withdrawn": audited.is_withdrawn,
        "offline": body.offline,
        "remarks": remarks(audited),
    })
}

/// What runs in one place, as the end of a sentence that starts with its name.
pub(super) fn running_in_words(standing: &PlaceStatus) -> String {
    let Some(AuditedDeployment { deployment, is_withdrawn, .. }) = &standing.running else {
        return "nothing is recorded".into();
    };
    let since = deployment.ending.as_ref().map_or(deployment.body.time, |ending| ending.time);
    format!("{}, since {}{}", deployment.name(), moment(since), if *is_withdrawn { "; it is WITHDRAWN" } else { "" })
}

fn standing_card(standing: &PlaceStatus) -> Block {
    const SHOWN: usize = 5;
    let mut fields = Vec::new();
    if let Some(AuditedDeployment { deployment, .. }) = &standing.running {
        fields.push(("Deployed by", deployment.signer.clone()));
        fields.extend(sign_offs(deployment).into_iter().map(|line| ("Sign-off", line)));
        fields.extend(exceptions(deployment).into_iter().map(|line| ("Note", line)));
        if standing.runs_no_go {
            fields.push(("Note", "the release is a no-go, and was released by override".into()));
        }
        let artifacts = deployment.body.artifacts.iter().map(artifact_name);
        let artifacts = crate::words::first_of(artifacts, SHOWN, "; the JSON lists all");
        fields.extend(artifacts.into_iter().map(|line| ("Artifact", line)));
    }
    for AuditedDeployment { deployment, is_withdrawn, .. } in standing.later.iter().rev().take(SHOWN) {
        let (name, withdrawn) = (deployment.name(), if *is_withdrawn { "; it is WITHDRAWN" } else { "" });
        fields.push((
            "Since then",
            format!("{name} on {}: {}{withdrawn}", moment(deployment.body.time), outcome_name(deployment)),
        ));
    }
    let tone = match &standing.running {
        _ if standing.has_withdrawn_code() => Tone::Bad,
        Some(running) if running.was_allowed() && standing.later.is_empty() => Tone::Good,
        None if standing.later.is_empty() => Tone::Plain,
        _ => Tone::Caution,
    };
    Block::Card(Card {
        tone,
        name: place_name(&standing.place),
        summary: running_in_words(standing),
        fields,
        items: Vec::new(),
    })
}

impl Printable for Deployed {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let title = self.at.map_or("What runs where".into(), |at| format!("What ran where on {}", moment(at)));
        page.add(Block::Title(Tone::Plain, format!("{title}, as the jobs recorded it")));
        page.blocks.extend(self.places.iter().map(standing_card));
        if self.places.is_empty() {
            page.add(Block::Text(
                "The terms have no environment. Add `environments` to the criteria, and have that approved.".into(),
            ));
        }
        let line = |freeze: &Freeze| format!("{} ({})", freeze_in_words(&freeze.body), freeze.signer);
        page.section("Freezes", [Block::List(self.freezes.iter().map(line).collect())]);
        if self.at.is_none() && self.places.iter().any(PlaceStatus::has_withdrawn_code) {
            page.add(Block::Text(
                "Deploy another release there. One that has run there before needs no approval.".into(),
            ));
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let place = |standing: &PlaceStatus| {
            let later: Value = standing.later.iter().map(json).collect();
            let Place { project, environment } = &standing.place;
            json!({ "environment": environment, "project": project, "running": standing.running.as_ref().map(json), "later": later })
        };
        let freeze = |Freeze { body, signer, .. }: &Freeze| {
            json!({
                "environment": body.environment,
                "time": body.time,
                "until": body.until,
                "reason": body.reason,
                "signer": signer,
            })
        };
        let (places, freezes): (Value, Value) =
            (self.places.iter().map(place).collect(), self.freezes.iter().map(freeze).collect());
        json!({ "at": self.at, "environments": places, "freezes": freezes })
    }
}

/// The audit of some deployments, oldest first.
pub struct DeploymentsReport {
    pub audits: Vec<AuditedDeployment>,
    pub period: Period,
}

/// A table with a row for each deployment.
pub(super) fn rows<'a>(audits: impl Iterator<Item = &'a AuditedDeployment>) -> Block {
    let row = |audited: &AuditedDeployment| {
        let deployment = &audited.deployment;
        vec![
            moment(deployment.body.time),
            place_name(&deployment.body.to.place),
            deployment.name(),
            outcome_name(deployment).into(),
            deployment.signer.clone(),
            [sign_offs(deployment), remarks(audited)].concat().join("; "),
        ]
    };
    Block::Table(
        &["Started", "Environment", "Release", "Outcome", "Job's key", "Sign-offs and notes"],
        audits.map(row).collect(),
    )
}

impl DeploymentsReport {
    /// Whether every deployment was allowed. That holds for a period with none, too.
    pub fn holds(&self) -> bool {
        self.audits.iter().all(AuditedDeployment::was_allowed)
    }

    /// One row for each deployment.
    pub fn csv(&self) -> String {
        #[rustfmt::skip]
        let header = [
            "started", "ended", "environment", "project", "tag", "commit", "outcome", "allowed", "signer", "sign-offs",
            "reasons", "artifacts", "notes",
        ];
        let row = |audited: &AuditedDeployment| {
            let (deployment, body) = (&audited.deployment, &audited.deployment.body);
            [
                moment(body.time),
                deployment.ending.as_ref().map(|ending| moment(ending.time)).unwrap_or_default(),
                body.to.place.environment.clone(),
                body.to.place.project.clone().unwrap_or_default(),
                body.release.clone().unwrap_or_default(),
                body.to.commit.to_string(),
                outcome_name(deployment).into(),
                if audited.was_allowed() { "yes" } else { "no" }.into(),
                deployment.signer.clone(),
                joined(deployment.sign_offs.iter().map(release::signed_by)),
                joined(deployment.sign_offs.iter().map(|each| &each.record.body.reason)),
                joined(body.artifacts.iter().map(artifact_name)),
                joined(remarks(audited)),
            ]
        };
        table(header, self.audits.iter().map(row))
    }
}

/// Counts the deployments and names the unusual ones, as in "3 deployments; overridden: v2; offline: v3".
pub(super) fn tally(audits: &[AuditedDeployment]) -> String {
    let named = |words: &str, is_one: fn(&AuditedDeployment) -> bool| {
        let names: Vec<_> = audits.iter().filter(|each| is_one(each)).map(|each| each.deployment.name()).collect();
        (!names.is_empty()).then(|| format!("{words}: {}", some_of(&names)))
    };
    let parts = [
        Some(count(audits.len(), "deployment")),
        named("NOT ALLOWED", |each| !each.was_allowed()),
        named("overridden", |each| matches!(each.deployment.basis, Basis::Overridden(_))),
        named("offline", |each| each.deployment.body.offline.is_some()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

impl Printable for DeploymentsReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.blocks.extend((!self.audits.is_empty()).then(|| rows(self.audits.iter())));
        page.add(Block::Title(if self.holds() { Tone::Good } else { Tone::Bad }, tally(&self.audits)));
        page.blocks
            .extend(self.period.in_words().map(|days| Block::Text(format!("These are the deployments {days}."))));
        page
    }

    fn json(&self) -> impl serde::Serialize {
        json!({ "verified": self.holds(), "deployments": self.audits.iter().map(json).collect::<Value>() })
    }
}

/// What `deploy` says before the command runs, or in place of it.
pub fn started(deployment: &Deployment, is_dry_run: bool) -> Vec<String> {
    let (name, place) = (deployment.name(), place_name(&deployment.body.to.place));
    let why = [deployment.sign_offs.iter().map(release::signed_by).collect(), exceptions(deployment)].concat();
    let why = if why.is_empty() { String::new() } else { format!(" ({})", list(why)) };
    let mut lines = vec![match (is_dry_run, deployment.body.has_command) {
        (true, _) => format!("{name} may go to {place}{why}. Dry run: nothing was recorded or run."),
        (false, true) => format!("Deploying {name} to {place}{why}. Recorded as {}.", deployment.id.short()),
        (false, false) => format!("Deployed {name} to {place}{why}. Recorded as {}.", deployment.id.short()),
    }];
    if deployment.body.offline.is_some() && !is_dry_run {
        lines.push("Only this clone knows. Keep it, and run `release-gate sync` once the remote is back.".into());
    }
    lines
}

/// What `freeze` says.
pub fn froze(freezes: &[Freeze]) -> Vec<String> {
    let line = |freeze: &Freeze| match (freeze.lifted_by.is_empty(), freeze.lifts_lacking) {
        (true, _) => format!("Signed: {}.", freeze_in_words(&freeze.body)),
        (false, 0) => format!("Lifted the freeze that was to last until {}.", moment(freeze.body.until)),
        (false, lacking) => {
            format!("Signed. The freeze still holds: {} must run this too.", count(lacking, "more approver"))
        }
    };
    freezes.iter().map(line).chain([super::done::UNSENT.to_owned()]).collect()
}
