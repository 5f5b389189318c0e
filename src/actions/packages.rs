//! `contains` and `verify --write-sbom`: the packages that the records hold.

use std::collections::BTreeMap;
use std::path::Path;

use super::audit::{Audit, Request};
use super::deployed::{self, AuditedDeployment};
use super::failure::ActionResult;
use super::view::assess_as_it_stands;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceRole;
use crate::gates::Inputs;
use crate::kinds::packages::facts::Package;
use crate::kinds::packages::{cyclonedx, url::PackagePattern};
use crate::record::events::Place;
use crate::record::store;
use crate::release::{History, Target};
use crate::repo::Repo;
use crate::versions::natural_order;

/// Whether some code holds the package.
#[derive(Clone, PartialEq)]
pub enum Holds {
    /// It does, under these package URLs.
    Yes(Vec<String>),
    No,
    /// No whole list of its packages is recorded.
    Unknown,
}

/// One release, or a commit that was deployed with no tag.
pub struct PackageHolder {
    pub name: String,
    pub holds: Holds,
    pub is_withdrawn: bool,
    /// Where it runs now, or may, because its job was not heard from.
    pub places: Vec<Place>,
}

/// The answer of `contains`.
pub struct Search {
    pub package: String,
    /// In the order of their names.
    pub holders: Vec<PackageHolder>,
}

/// Whether every SBOM was there and could be read. Otherwise the list cannot show that a package is absent.
fn has_whole_list(inputs: &Inputs) -> bool {
    let facts = &inputs.facts;
    let files: Vec<_> = facts.files.picked_as(EvidenceRole::SBOM).collect();
    let is_absent = facts.absent.iter().any(|absent| absent.input == EvidenceRole::SBOM);
    !files.is_empty() && !is_absent && files.iter().all(|file| file.problem.is_none())
}

fn look_in(repo: &Repo, facts: Option<Digest>, wanted: &PackagePattern) -> Holds {
    let Some(inputs) = facts.and_then(|facts| store::read_facts::<Inputs>(repo, facts).ok()) else {
        return Holds::Unknown;
    };
    let is_wanted = |package: &&Package| package.url.parse().is_ok_and(|url| wanted.is(&url));
    let mut urls: Vec<_> = inputs.facts.packages.listed.iter().filter(is_wanted).map(|each| each.url.clone()).collect();
    urls.dedup();
    match urls.is_empty() {
        false => Holds::Yes(urls),
        true if has_whole_list(&inputs) => Holds::No,
        true => Holds::Unknown,
    }
}

/// The deployment that runs there, and those after it whose jobs were not heard from.
/// Each release by its name, with its commit. One whose tag was deleted has still shipped.
fn releases(history: &History, request: &Request) -> Result<BTreeMap<String, Target>> {
    let mut releases = BTreeMap::new();
    for each in history.release_tags()? {
        releases.insert(each.tag.name.clone(), Target::commit(each.tag.commit, each.project));
    }
    for each in &history.state.releases {
        releases.insert(each.name.clone(), Target::commit(each.commit, each.project.clone()));
    }
    releases.retain(|_, target| request.wants(&target.project));
    Ok(releases)
}

/// Looks in every release, and in every commit that runs somewhere.
pub fn contains(repo: &Repo, package: &str, request: &Request) -> ActionResult<Search> {
    let wanted = PackagePattern::parse(package).ok_or_else(|| {
        Error::new(format!("{package} is no package URL"))
            .next("Write it as pkg:npm/lodash, or with a version, as pkg:maven/org.example/name@1.2.0.")
    })?;
    let view = deployed::open(repo, request)?;
    let history = view.history()?;
    let mut found = BTreeMap::new();
    for (name, target) in releases(&history, request)? {
        let facts = history.decision_of(&name).map(|decision| decision.body.facts);
        let is_withdrawn = history.is_withdrawn(&target.project, Some(&name), &[target.commit]).unwrap_or(true);
        found.insert(
            name.clone(),
            (facts, PackageHolder { name, holds: Holds::Unknown, is_withdrawn, places: Vec::new() }),
        );
    }
    for standing in deployed::standings(&history, deployed::places(&history, None, request)?, None) {
        for AuditedDeployment { deployment, is_withdrawn, .. } in standing.may_run() {
            let (name, to) = (deployment.name(), &deployment.body.to);
            let of_commit = || {
                let assessed = assess_as_it_stands(&history, Target::commit(to.commit, to.place.project.clone()));
                let facts = assessed.ok().and_then(|found| found.decision).map(|decision| decision.body.facts);
                let (name, is_withdrawn) = (name.clone(), *is_withdrawn);
                (facts, PackageHolder { name, holds: Holds::Unknown, is_withdrawn, places: Vec::new() })
            };
            let (_, holder) = found.entry(name.clone()).or_insert_with(of_commit);
            holder.places.push(standing.place.clone());
        }
    }
    let (facts, mut holders): (Vec<_>, Vec<_>) = found.into_values().unzip();
    store::fetch_missing_facts(repo, &facts.iter().flatten().copied().collect::<Vec<_>>())?;
    let answers = repo.map_parallel(&facts, |repo, &facts| look_in(repo, facts, &wanted));
    for (holder, holds) in holders.iter_mut().zip(answers) {
        holder.holds = holds;
        holder.places.dedup();
    }
    holders.sort_by_cached_key(|holder| natural_order(&holder.name).0);
    Ok(Search { package: package.to_owned(), holders })
}

/// Writes the stored packages of one audited release as CycloneDX.
pub fn write_sbom(repo: &Repo, audits: &[Audit], file: &Path) -> Result<()> {
    let [audit] = audits else {
        return Err(Error::new("this commit has several releases").next("Name one by its tag."));
    };
    let replayed = audit.assessment.decision.as_ref().filter(|_| audit.rerun.is_some());
    let inputs = replayed.and_then(|decision| store::read_facts::<Inputs>(repo, decision.body.facts).ok());
    let Some(inputs) = inputs.filter(has_whole_list) else {
        let error = Error::new(format!("no whole list of packages is recorded for {}", audit.name())).refusal();
        return Err(error.next("Check it out and make one. For later releases, name that file in `inputs.sbom`."));
    };
    let product = inputs.criteria.name.as_deref().unwrap_or("product");
    let document = cyclonedx::write(product, &audit.name(), &inputs.facts.packages.listed);
    std::fs::write(file, format!("{document:#}\n")).context(format_args!("cannot write {}", file.display()))
}
