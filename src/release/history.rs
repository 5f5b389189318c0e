//! What trusted earlier decisions tell the gates.

use std::collections::{BTreeMap, BTreeSet};

use super::chain::Chain;
use super::settings::ProjectName;
use super::standing::{Decided, Standing};
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{Baseline, EarlierRun, Inputs, RECENT_RUNS, Troubles};
use crate::record::store::read_facts;
use crate::repo::{Id, Repo};
use crate::words::short;

/// The ruling decision on `since`, or on its nearest ancestor that has one. A decision that needed
/// no tests or coverage, such as a docs-only release, is passed over. Its facts are not loaded.
pub fn find_baseline(chain: &Chain, project: &ProjectName, since: Option<(&str, Id)>) -> Result<Baseline> {
    let Some((name, since)) = since else { return Ok(Baseline::NoneExpected) };
    let was_measured =
        |decided: &&Decided| !["junit", "coverage"].iter().any(|kind| decided.record.body.plan.excuses(kind));
    for commit in chain.noted_up_to(since) {
        if let Some(decided) = chain.standing(commit, project)?.as_ref().and_then(Standing::ruling).filter(was_measured)
        {
            let name = if commit == since { name.to_owned() } else { format!("{} (before {name})", short(commit)) };
            return Ok(Baseline::Found {
                name,
                decision: decided.record.id,
                inputs: decided.record.body.facts,
                facts: Default::default(),
            });
        }
    }
    let is_before_project = chain.is_before_adoption(since)?
        || (project.is_some() && !chain.settings(since)?.projects.contains_key(project));
    Ok(if is_before_project { Baseline::NoneExpected } else { Baseline::Missing })
}

pub fn load_baseline(baseline: &mut Baseline) -> Result<()> {
    if let Baseline::Found { inputs, facts, .. } = baseline {
        *facts = read_facts::<Inputs>(&Repo::open()?, *inputs)?.facts;
    }
    Ok(())
}

pub fn needs_baseline(Criteria { baseline, .. }: &Criteria) -> bool {
    baseline.max_coverage_drop.is_some() || baseline.max_new_failures.is_some() || baseline.max_missing_share.is_some()
}

/// The hashes of the test reports, which tell one run from another on the same commit.
fn run_of<'a>(files: impl Iterator<Item = (&'a str, Digest)>) -> BTreeSet<Digest> {
    files.filter(|(kind, _)| ["junit", "trx", "nunit", "xunit"].contains(kind)).map(|(_, sha256)| sha256).collect()
}

/// The recent runs, and all since the last release that had a failure. `yardsticks` are the
/// criteria that will look at them.
pub fn earlier_runs(
    chain: &Chain,
    standing: &Standing,
    last_release: Option<Id>,
    inputs: &Inputs,
    yardsticks: &[&Criteria],
) -> Result<Vec<EarlierRun>> {
    let last_runs = yardsticks
        .iter()
        .filter_map(|criteria| criteria.tests.no_unexplained_failures.as_ref())
        .map(|rule| rule.last_runs)
        .max();
    let wanted = RECENT_RUNS.max(last_runs.unwrap_or(0).try_into().unwrap_or(usize::MAX));
    let wants_all = yardsticks.iter().any(|criteria| criteria.baseline.no_vanished_failures);
    let released = last_release.map(|commit| chain.graph.up_to(commit));
    let mut seen = BTreeSet::from([(
        standing.commit,
        run_of(inputs.facts.files.iter().map(|file| (file.kind.as_str(), file.sha256))),
    )]);
    let mut runs = Vec::new();
    for commit in chain.noted_up_to(standing.commit) {
        let since_last_release = !released.as_ref().is_some_and(|released| chain.graph.contains(released, commit));
        let is_wanted = |runs: &Vec<_>| runs.len() < wanted || (wants_all && since_last_release);
        let Some(earlier) = is_wanted(&runs).then(|| chain.standing(commit, &standing.project)).transpose()?.flatten()
        else {
            continue;
        };
        for decided in earlier.trusted().collect::<Vec<_>>().into_iter().rev() {
            let decision = &decided.record.body;
            let is_new_run =
                seen.insert((commit, run_of(decision.evidence.iter().map(|file| (file.kind.as_str(), file.sha256)))));
            let Some(digest) = decision.troubles.filter(|_| is_new_run && is_wanted(&runs)) else { continue };
            let troubles: Troubles = read_facts(chain.repo, digest)?;
            if runs.len() < wanted || !troubles.failed.is_empty() {
                runs.push(EarlierRun {
                    decision: decided.record.id,
                    name: format!("the check of {}", short(commit)),
                    since_last_release,
                    troubles,
                });
            }
        }
    }
    Ok(runs)
}

/// The gates that block in the decisions which a new one would supersede.
pub fn blocked(standing: &Standing) -> BTreeMap<String, u64> {
    let mut blocked = BTreeMap::<String, u64>::new();
    for (id, &extent) in Standing::unsuperseded(standing.trusted()).flat_map(|decided| &decided.record.body.blocking) {
        let most = blocked.entry(id.clone()).or_default();
        *most = extent.max(*most);
    }
    blocked
}
