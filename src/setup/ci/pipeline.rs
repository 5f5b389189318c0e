//! Fills the templates beside this file in.
//!
//! `%name%` stands for a value. A line that holds one with several lines is repeated for each, and one that holds an
//! empty list is left out.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::Forge;
use crate::criteria::Criteria;
use crate::error::{Error, Result};
use crate::evidence::EvidenceRole;
use crate::setup::ecosystems::{self, ToolCommand};
use crate::setup::sources;
use crate::words::{inert, shell_word};

/// What a pipeline must know of the project.
pub struct PipelineInputs<'c> {
    criteria: &'c Criteria,
    /// The repository has several projects, and `criteria` hold what they share.
    has_projects: bool,
    branch: &'c str,
    image: &'static str,
    /// Lines for the shell, which install what the tests need.
    install: Vec<String>,
    /// Lines for the shell, which run the tests.
    test: Vec<String>,
}

/// A file of the pipeline, which is yet to be written.
pub struct PipelineFile {
    pub path: &'static str,
    pub text: String,
}

/// Any image with git, curl and tar would do.
const PLAIN_IMAGE: &str = "buildpack-deps:scm";

impl<'c> PipelineInputs<'c> {
    /// `paths` are those of the commit.
    pub fn of(top: &Path, paths: &[&str], criteria: &'c Criteria, has_projects: bool, branch: &'c str) -> Self {
        let found = ecosystems::detect(top, paths);
        let tooling: Vec<_> = found.iter().map(|ecosystem| ecosystem.tooling()).collect();
        let has_coverage = !criteria.patterns(EvidenceRole::COVERAGE).is_empty();
        let recipes = found.iter().flat_map(|each| [Some(each.tests), has_coverage.then_some(each.coverage)]).flatten();
        let mut usual: Vec<ToolCommand> = recipes.map(|recipe| recipe.command).collect();
        usual.dedup();
        let test = if !criteria.commands.is_empty() {
            let listed =
                criteria.commands.iter().map(|command| format!("# The criteria have it run: {}", inert(&command.run)));
            listed.chain(["release-gate run || failed=1".to_owned()]).collect()
        } else if !usual.is_empty() {
            let line = |command: &ToolCommand| shell_word(&sources::fill_in(command.line, paths));
            usual.iter().map(|command| format!("release-gate run -- bash -c {} || failed=1", line(command))).collect()
        } else {
            let own = "release-gate run --output reports/junit.xml -- ./run-tests || failed=1";
            vec!["# EDIT: your own test command.".into(), own.into()]
        };
        let installs = tooling.iter().filter_map(|each| each.install).flat_map(str::lines);
        let install = ["# EDIT, if your tests need more than this installs."]
            .into_iter()
            .chain(installs)
            .map(str::to_owned)
            .collect();
        let image = tooling.iter().find_map(|each| each.image).unwrap_or(PLAIN_IMAGE);
        Self { criteria, has_projects, branch, image, install, test }
    }

    /// The names of the environments, each after those that it must follow.
    fn environments(&self) -> Vec<&'c String> {
        let (all, mut ordered, mut placed) = (&self.criteria.environments, Vec::new(), BTreeSet::new());
        while let Some((name, _)) =
            all.iter().find(|(name, own)| !placed.contains(name) && own.after.iter().all(|each| placed.contains(each)))
        {
            placed.insert(name);
            ordered.push(name);
        }
        ordered
    }

    /// The names of the test jobs: one for each pack that the criteria expect, or else one in all.
    fn legs(&self) -> Vec<String> {
        let named: Vec<_> = self.criteria.inputs.packs().iter().map(|pattern| pattern.replace('*', "1")).collect();
        if named.is_empty() { vec!["tests".into()] } else { named }
    }

    /// Where to write the export of reviews, as a word for the shell. `None` unless the criteria read one.
    fn reviews_file(&self) -> Option<String> {
        let pattern = self.criteria.patterns(EvidenceRole::REVIEWS).into_iter().next()?;
        let path = pattern.replace("**/", "").replace('*', "reviews");
        Some(shell_word(&if path.ends_with(".json") { path } else { format!("{path}/reviews.json") }))
    }

    /// The job that deploys to this environment. One that waits for a time or for a person is started by hand.
    fn gitlab_job(&self, name: &str) -> Vec<String> {
        let Some(own) = self.criteria.environments.get(name) else { return Vec::new() };
        let earlier = own.after.iter().map(|each| format!("deploy {each}"));
        let needs: Vec<_> = ["build".to_owned(), "tag".to_owned()].into_iter().chain(earlier).collect();
        let when = if own.min_hours.is_some() || own.approvals_required() > 0 { "manual" } else { "on_success" };
        let settings =
            format!("extends: .deploy, variables: {{ TO: {} }}, needs: {}, when: {when}", json!(name), json!(needs));
        vec![format!("deploy {name}: {{ {settings} }}")]
    }
}

/// Each `%name%`, with the lines that it stands for.
type Placeholders = Vec<(&'static str, Vec<String>)>;

fn filled(template: &str, values: &Placeholders) -> String {
    let mut text = String::new();
    for line in template.lines() {
        match values.iter().find(|(name, _)| line.contains(name)) {
            Some((name, lines)) => {
                text.extend(lines.iter().map(|each| line.replace(name, each).trim_end().to_owned() + "\n"))
            }
            None => text += &format!("{line}\n"),
        }
    }
    text
}

/// The files of the pipeline. It fails if a forge would take some of the project's own text for an expression.
pub fn files(forge: Forge, project: &PipelineInputs) -> Result<Vec<PipelineFile>> {
    let (environments, reviews) = (project.environments(), Vec::from_iter(project.reviews_file()));
    let only_if = |is_so: bool| Vec::from_iter(is_so.then(String::new));
    let values: Placeholders = vec![
        ("%version%", vec![env!("CARGO_PKG_VERSION").into()]),
        ("%branch%", vec![json!(project.branch).to_string()]),
        ("%image%", vec![project.image.into()]),
        ("%install%", project.install.clone()),
        ("%test%", project.test.clone()),
        ("%legs%", vec![json!(project.legs()).to_string()]),
        ("%environments%", vec![json!(environments).to_string()]),
        ("%deploy jobs%", environments.iter().flat_map(|name| project.gitlab_job(name)).collect()),
        ("%all projects%", vec![if project.has_projects { " --all-projects" } else { "" }.into()]),
        ("%if projects%", only_if(project.has_projects)),
        ("%if one project%", only_if(!project.has_projects)),
        ("%if reviews%", only_if(!reviews.is_empty())),
        ("%reviews%", reviews),
    ];
    if let Some(line) =
        values.iter().flat_map(|(_, lines)| lines).find(|line| line.contains("${{") || line.contains("$[["))
    {
        return Err(Error::new(format!("a forge would read this as an expression: {line}"))
            .next("Rename it, or move it into a script."));
    }
    let file = |path, parts: &[&str]| PipelineFile { path, text: filled(&parts.concat(), &values) };
    Ok(match (forge, environments.is_empty()) {
        (Forge::Github, is_library) => {
            let last = if is_library { include_str!("github-publish.yml") } else { include_str!("github-deploy.yml") };
            vec![
                file(".github/workflows/release-gate.yml", &[include_str!("github.yml"), last]),
                file(".github/actions/release-gate-install/action.yml", &[include_str!("github-install.yml")]),
            ]
        }
        (Forge::Gitlab, is_library) => {
            let last = if is_library { include_str!("gitlab-publish.yml") } else { include_str!("gitlab-deploy.yml") };
            vec![file(".gitlab-ci.yml", &[include_str!("gitlab.yml"), last])]
        }
    })
}
