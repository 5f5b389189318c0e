//! The gates on licences and on denied packages, and the headline figures.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::facts::Package;
use super::keys::{AcceptedPackage, Packages};
use super::licence::{self, LicenceStanding};
use super::url::{UrlIndex, family};
use crate::evidence::EvidenceRole;
use crate::kinds::findings::package::Purl;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::Gate;
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::kinds::shared::note::AuditNote;
use crate::words::{count, some_of};

const SBOM: EvidenceNeeded = EvidenceNeeded::any(EvidenceRole::SBOM);

/// All that the gates may look at.
pub struct View<'a> {
    pub keys: &'a Packages,
    pub packages: &'a [Package],
    pub was_read: bool,
    pub baseline: InBaseline<'a, &'a [Package]>,
    pub now: Timestamp,
    /// `packages` with their URLs parsed. The gates and the notes share it, and the figures do not need it.
    pub parsed: OnceCell<Vec<ParsedPackage<'a>>>,
}

/// A package, with its URL parsed.
pub struct ParsedPackage<'a> {
    package: &'a Package,
    url: Purl,
}

/// Leaves out a package whose URL does not parse.
fn parse_urls(packages: &[Package]) -> impl Iterator<Item = ParsedPackage<'_>> {
    packages.iter().filter_map(|package| Some(ParsedPackage { package, url: package.url.parse().ok()? }))
}

impl<'a> View<'a> {
    fn parsed(&self) -> &[ParsedPackage<'a>] {
        self.parsed.get_or_init(|| parse_urls(self.packages).collect())
    }

    /// The packages that no unexpired entry of `packages.accepted` excuses.
    fn unaccepted(&self) -> Vec<&ParsedPackage<'a>> {
        let live = self.keys.accepted.iter().filter(|each| !each.waiver().is_expired(self.now));
        let accepted = UrlIndex::of(live.map(|each| (&each.package, ())));
        self.parsed().iter().filter(|each| accepted.matching(&each.url).next().is_none()).collect()
    }

    fn baseline_packages(&self) -> &[Package] {
        if let InBaseline::Found { facts, .. } = self.baseline { facts } else { &[] }
    }

    /// Marks the gate not checked if the list is empty and the baseline's was not.
    /// A scanner that looked in the wrong folder gives an empty list.
    fn unless_emptied(&self, gate: Gate) -> Gate {
        if !self.packages.is_empty() || self.baseline_packages().is_empty() {
            return gate;
        }
        gate.not_checked(
            "no package, where the baseline had some",
            "Write the list again, or have an approver confirm it.",
        )
    }

    /// A line for each entry of `packages.accepted`, if a list was read.
    pub fn notes(&self) -> Vec<AuditNote> {
        let entries = &self.keys.accepted;
        if entries.is_empty() || !self.was_read {
            return Vec::new();
        }
        let positions = UrlIndex::of(entries.iter().map(|entry| &entry.package).zip(0..));
        let mut matched = vec![Vec::new(); entries.len()];
        for ParsedPackage { package, url } in self.parsed() {
            positions.matching(url).for_each(|&position: &usize| matched[position].push(&package.url));
        }
        let note = |(entry, urls): (&AcceptedPackage, Vec<_>)| {
            let matched = (!urls.is_empty()).then(|| some_of(&urls));
            entry.waiver().note(&format!("Accepted package {}", entry.package), matched, "package", self.now)
        };
        entries.iter().zip(matched).map(note).collect()
    }
}

pub const DECLARATIONS: &[&Declaration] = &[&PACKAGE_LICENSES, &DENIED_PACKAGES];

/// The gates that the criteria state.
pub fn checks<'k, 'v>(keys: &Packages) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    if !keys.allowed_licenses.is_empty() {
        checks.push(PACKAGE_LICENSES.check("each package has an allowed licence", licences));
    }
    if !keys.denied.is_empty() {
        checks.push(DENIED_PACKAGES.check("no denied package ships", denied));
    }
    checks
}

const PACKAGE_LICENSES: Declaration = Declaration {
    id: "package-licenses",
    title: "Licences of packages",
    runs: Runs::IfStated("packages.allowedLicenses"),
    effect: Effect::Block,
    reads: Some(SBOM),
    version: 1,
    rule: "Each package can be used under the allowed licences; an unknown one needs a person, unless the baseline had it so.",
};

fn licences(view: &View, gate: Gate) -> Gate {
    const CURE: &str = "Replace these, allow their licences, or list them in `packages.accepted`.";
    const DOUBT: &str = "Have someone look these licences up, and approve. The next release does not ask again.";
    let allowed: Vec<_> = view.keys.allowed_licenses.iter().filter_map(|id| licence::licensee(id)).collect();
    let in_baseline: HashSet<_> =
        parse_urls(view.baseline_packages()).map(|each| (family(&each.url), &each.package.licence)).collect();
    let (mut standings, mut forbidden, mut unknown) = (HashMap::default(), Vec::new(), Vec::new());
    for ParsedPackage { package, url } in view.unaccepted() {
        let licence = package.licence.as_deref();
        let line = format!("{}: {}", package.url, licence.unwrap_or("no known licence"));
        match standings.entry(licence).or_insert_with(|| licence::judge(licence, &allowed)) {
            LicenceStanding::Forbidden => forbidden.push(line),
            LicenceStanding::Unknown if !in_baseline.contains(&(family(url), &package.licence)) => unknown.push(line),
            LicenceStanding::Unknown | LicenceStanding::Allowed => {}
        }
    }
    let gate = match (forbidden.len(), unknown.len()) {
        (0, 0) => view.unless_emptied(gate.judge(true, count(view.packages.len(), "package"), "")),
        (0, new) => gate.not_checked(format!("{} with an unknown licence", count(new, "new package")), DOUBT),
        (wrong, _) => gate.judge(false, format!("{} with another licence", count(wrong, "package")), CURE),
    };
    gate.items(forbidden).items(unknown)
}

const DENIED_PACKAGES: Declaration = Declaration {
    id: "denied-packages",
    title: "Denied packages",
    runs: Runs::IfStated("packages.denied"),
    effect: Effect::Block,
    reads: Some(SBOM),
    version: 1,
    rule: "No package is one that `packages.denied` lists.",
};

fn denied(view: &View, gate: Gate) -> Gate {
    let denied = UrlIndex::of(view.keys.denied.iter().map(|url| (url, ())));
    let found = view.unaccepted().into_iter().filter(|each| denied.matching(&each.url).next().is_some());
    let items = found.map(|each| each.package.url.clone().into()).collect();
    view.unless_emptied(gate.forbid(items, "denied package", "Replace these, or list them in `packages.accepted`."))
}

figures! {
    /// How many packages ship.
    pub struct PackageCounts {
        pub total: u64,
        pub without_licence: u64,
    }
}

/// `None` if no list was read.
pub fn summary(view: &View) -> Option<PackageCounts> {
    let without_licence = view.packages.iter().filter(|package| package.licence.is_none()).count() as u64;
    view.was_read.then_some(PackageCounts { total: view.packages.len() as u64, without_licence })
}

impl HeadlineFigures for Option<PackageCounts> {
    fn is_left_out(&self) -> bool {
        self.is_none()
    }

    fn in_words(&self) -> Option<String> {
        self.as_ref().map(|each| format!("{}, of which {} with no known licence", each.total, each.without_licence))
    }
}
