//! Holds each result against the criteria and the VEX statements, while its text is still at hand.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::facts::{Grade, Group, Identity, Scanned, Spot};
use super::keys::{AcceptedFinding, Findings};
use super::package::InstalledPackage;
use super::product::OwnProduct;
use super::report::LiveResult;
use super::vex::OpenVexStatement;
use super::{identity, places};
use crate::clues::{Clues, of_name_pattern, of_path_pattern};
use crate::digest::Digest;
use crate::evidence::Tree;
use crate::patterns::{PathPatterns, name_matches};
use crate::words::fold;

/// An entry of `findings.accepted`, with its patterns ready for matching.
struct Selector<'a> {
    text: String,
    rule: String,
    path: &'a str,
    paths: Option<PathPatterns<'a>>,
}

impl<'a> Selector<'a> {
    fn of(entry: &'a AcceptedFinding) -> Self {
        Self {
            text: entry.selector(),
            rule: fold(&entry.rule),
            path: entry.path.as_deref().unwrap_or_default(),
            paths: entry.path.as_ref().map(|path| PathPatterns::new(std::slice::from_ref(path))),
        }
    }

    /// What a result that it matches must hold, in a name or in its path.
    fn pieces(&self) -> Vec<&str> {
        [of_name_pattern(&self.rule), of_path_pattern(self.path)].concat()
    }

    /// `names` are those of the result's rule, and must be folded.
    fn matches(&self, names: &[String], path: &str) -> bool {
        names.iter().any(|name| name_matches(&self.rule, name))
            && self.paths.as_ref().is_none_or(|paths| paths.matches(path))
    }
}

/// The statements, by each folded name of their vulnerability.
struct Statements<'a> {
    by_name: HashMap<String, Vec<&'a OpenVexStatement>>,
    product: OwnProduct<'a>,
    applied: BTreeSet<Digest>,
    overruled: BTreeSet<Digest>,
}

impl Statements<'_> {
    /// The statement that sets a finding aside, if any. The latest statement on it counts.
    /// Of two at one time, the one that does not excuse it counts.
    fn excusing(&mut self, names: &[String], package: Option<&InstalledPackage>) -> Option<Digest> {
        let named = names.iter().filter_map(|name| self.by_name.get(name)).flatten();
        let about: Vec<_> = named.filter(|statement| statement.is_about(package, &self.product)).collect();
        let digest = |statement: &OpenVexStatement| statement.to_fact(&self.product).digest;
        let latest = about.iter().max_by_key(|each| (each.time, !each.excuses(), digest(each)))?;
        if !latest.excuses() {
            self.overruled.extend(about.iter().map(|each| digest(each)));
            return None;
        }
        self.applied.insert(digest(latest));
        Some(digest(latest))
    }
}

/// One result of a `Group`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    identity: Option<Identity>,
    spot: Spot,
}

/// Groups the results by their grade. `scans` are the results of each SARIF file, by its index among the files.
pub fn join(
    scans: Vec<(usize, Vec<LiveResult>)>,
    statements: &[OpenVexStatement],
    tree: &Tree,
    keys: &Findings,
    name: Option<&str>,
) -> Scanned {
    let entries = keys.accepted.iter();
    let selectors: BTreeMap<_, _> = entries.map(|entry| (entry.selector(), Selector::of(entry))).collect();
    let selectors: Vec<_> = selectors.into_values().collect();
    let clues = Clues::new(selectors.iter().map(Selector::pieces).enumerate());
    let (no_files, mut sources) = (Tree::default(), identity::SourceLines::new(tree));
    // Only statements need the manifests to be read.
    let product = OwnProduct::new(name, &keys.products, if statements.is_empty() { &no_files } else { tree });
    let mut vex = Statements { by_name: HashMap::default(), product, applied: [].into(), overruled: [].into() };
    for statement in statements {
        statement.names.iter().for_each(|name| vex.by_name.entry(fold(name)).or_default().push(statement));
    }
    let has_identities = !scans.is_empty() && keys.compares_with_baseline();
    let mut members = BTreeMap::<Grade, Vec<Member>>::new();
    for (file, results) in &scans {
        for (result, path) in results.iter().zip(&places::of_results(results, tree)) {
            let package = InstalledPackage::stated_in(&result.detail.message, path);
            let names: Vec<_> = result.rule.names().map(|name| fold(name)).collect();
            let numbers = clues.candidates(names.iter().map(String::as_str).chain([&**path]));
            let candidates = numbers.into_iter().map(|number| &selectors[number]);
            let matching: Vec<_> = candidates.filter(|selector| selector.matches(&names, path)).collect();
            let statement = vex.excusing(&names, package.as_ref());
            let grade = Grade {
                level: result.level,
                band: result.band,
                file: *file,
                accepted_by: matching.iter().map(|selector| selector.text.clone()).collect(),
                statement,
                was_excused: statement.is_some() || !matching.is_empty(),
            };
            let spot = Spot { path: path.to_owned(), line: result.detail.line, rule: result.rule.id.clone() };
            let identity = has_identities.then(|| identity::of(result, path, package.as_ref(), &mut sources));
            members.entry(grade).or_default().push(Member { identity, spot });
        }
    }
    let excusing = statements.iter().filter(|statement| statement.excuses());
    let mut statements: BTreeSet<_> = excusing.map(|statement| statement.to_fact(&vex.product)).collect();
    // Deleting the statement that overruled one must not bring that one back unseen.
    statements.retain(|each| vex.applied.contains(&each.digest) || !vex.overruled.contains(&each.digest));
    Scanned {
        groups: members.into_iter().map(group).collect(),
        statements: statements.into_iter().collect(),
        has_identities,
    }
}

fn group((grade, mut members): (Grade, Vec<Member>)) -> Group {
    members.sort();
    let identities = members.iter().filter_map(|member| member.identity.clone()).collect();
    Group {
        grade,
        count: members.len() as u64,
        identities,
        spots: members.into_iter().map(|member| member.spot).collect(),
    }
}
