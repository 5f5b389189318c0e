//! Puts the sheets' rows into the form that tests have, so that they can show a requirement or a risk.

use std::collections::BTreeMap;

use super::build::other_code;
use super::facts::{Facts, OtherBuild};
use super::sheet::{ManualResults, TestRow};
use crate::evidence::Tree;
use crate::evidence::facts::Files;
use crate::kinds::shared::stored::ReadReport;
use crate::kinds::tests::facts::{Case, Label, TestGroup, TestOutcome};
use crate::kinds::tests::names::stored_name;

/// The suite that every manual test is put in, so that a risk can name them all.
const SUITE: &str = "manual";

/// A pass on other code counts as not run. A failure stands, wherever it was seen.
pub fn join(reports: Vec<ReadReport<ManualResults>>, files: &Files, tree: &Tree) -> Facts {
    let sheets: Vec<_> = reports.iter().filter_map(|read| Some(files.get(read.file)?.path.as_str())).collect();
    let mut facts = Facts::default();
    for ReadReport { file, content, .. } in &reports {
        let mut group = TestGroup { file: *file, suites: vec![SUITE.into()], ..TestGroup::default() };
        let (mut other_code_by_build, mut stale) = (BTreeMap::new(), BTreeMap::new());
        for TestRow { id, line, outcome, build, requirements } in &content.0 {
            let name = stored_name(id, &tree.paths);
            let other = *other_code_by_build.entry(build).or_insert_with(|| other_code(build, tree.past?, &sheets));
            match (outcome, other) {
                (TestOutcome::Passed, None) => group.passed.push(name.to_string()),
                (TestOutcome::Passed, Some(named)) => {
                    let first = || OtherBuild { file: *file, line: *line, named: named.to_owned(), passes: 0 };
                    stale.entry(named).or_insert_with(first).passes += 1;
                    group.others.push(Case::new(&name, TestOutcome::Skipped, *line));
                }
                _ => group.others.push(Case::new(&name, *outcome, *line)),
            }
            if !requirements.is_empty() {
                facts.labels.push(Label { class: String::new(), name: id.clone(), requirements: requirements.clone() });
            }
        }
        facts.groups.push(group);
        facts.other_builds.extend(stale.into_values());
    }
    facts
}
