//! The report of `check --all-projects`.

use serde_json::{Value, json};

use super::decision::{DecisionReport, next_step, preview_reason};
use super::gate::cards_by_cause;
use super::page::{Block, Page, Tone};
use super::render::Printable;
use crate::actions::check::{Checked, ProjectResult, ProjectRow, Recorded};
use crate::error::Error;
use crate::gates::{Gate, Verdict};
use crate::words::{count, list};

const COLUMNS: &[&str] = &["Project", "Since", "Verdict", "Open gates", "Record"];

/// A row for each project, and then the gates that hold each one back.
pub struct ProjectsReport<'a> {
    pub projects: &'a [ProjectRow],
    pub explain: bool,
}

fn name_of(project: &ProjectRow) -> String {
    project.project.clone().unwrap_or("(main)".into())
}

fn open_gates(checked: &Checked) -> impl Iterator<Item = &Gate> {
    checked.decision.gates.iter().filter(|gate| gate.figures.verdict(checked.inputs.strict) != Verdict::Go)
}

fn row(project: &ProjectRow) -> Vec<String> {
    let [since, verdict, open, record] = match &project.result {
        ProjectResult::Unchanged { since } => [since.clone(), "unchanged".into(), String::new(), String::new()],
        ProjectResult::Failed(_) => [String::new(), "error".into(), String::new(), String::new()],
        ProjectResult::Checked(checked) => [
            checked.since.as_ref().map_or("no release".into(), |since| since.name.clone()),
            checked.decision.verdict.name().into(),
            list(open_gates(checked).map(|gate| &gate.figures.id)),
            checked.recorded.id().map_or("preview".into(), |id| id.short()),
        ],
    };
    vec![name_of(project), since, verdict, open, record]
}

impl ProjectsReport<'_> {
    /// The checks of the projects that were decided. Unchanged and failed projects have none.
    pub fn checked(&self) -> impl Iterator<Item = &Checked> {
        self.projects.iter().filter_map(|project| match &project.result {
            ProjectResult::Checked(checked) => Some(&**checked),
            ProjectResult::Unchanged { .. } | ProjectResult::Failed(_) => None,
        })
    }

    /// The worst of the projects' verdicts. `None` if some project could not be decided.
    pub fn verdict(&self) -> Option<Verdict> {
        let has_failed = self.projects.iter().any(|project| matches!(project.result, ProjectResult::Failed(_)));
        let worst = self.checked().map(|checked| checked.decision.verdict).max();
        (!has_failed).then_some(worst.unwrap_or(Verdict::Go))
    }

    fn title(&self) -> Block {
        let decided = self.checked().count();
        let share = format!("{decided} of {} decided", count(self.projects.len(), "project"));
        let preview = if self.checked().any(|checked| checked.recorded.id().is_none()) { " (preview)" } else { "" };
        match self.verdict() {
            None => Block::Title(Tone::Bad, format!("NO VERDICT: {share}")),
            Some(_) if decided == 0 => Block::Title(Tone::Plain, "No project has changed.".into()),
            Some(verdict) => {
                Block::Title(verdict.into(), format!("{}{preview}: {share}", verdict.name().to_uppercase()))
            }
        }
    }

    fn details(&self, checked: &Checked) -> Vec<Block> {
        let groups = cards_by_cause(&open_gates(checked).collect::<Vec<_>>(), checked.inputs.strict, self.explain);
        let mut blocks: Vec<_> = groups.into_iter().map(|group| group.card).collect();
        if !blocks.is_empty() {
            blocks.extend(next_step(checked).map(Block::Text));
        }
        blocks
    }
}

impl Printable for ProjectsReport<'_> {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.add(self.title());
        page.add(Block::Table(COLUMNS, self.projects.iter().map(row).collect()));
        let mut notes = Vec::new();
        for project in self.projects {
            match &project.result {
                ProjectResult::Unchanged { .. } => {}
                ProjectResult::Failed(failure) => {
                    page.section(&name_of(project), [Block::Text(Error::from(failure).to_string())])
                }
                ProjectResult::Checked(checked) => {
                    page.section(&name_of(project), self.details(checked));
                    notes.extend(super::decision::notes(checked));
                    notes.extend(super::entries::written(&checked.written));
                    if let Recorded::Preview(preview) = &checked.recorded {
                        notes.push(format!("Preview, not recorded: {}.", preview_reason(preview)));
                    }
                }
            }
        }
        notes.sort();
        notes.dedup();
        page.section("Notes", [Block::List(notes)]);
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let entry = |project: &ProjectRow| {
            let mut entry =
                json!({ "project": project.project, "decision": null, "unchangedSince": null, "error": null });
            match &project.result {
                ProjectResult::Unchanged { since } => entry["unchangedSince"] = json!(since),
                ProjectResult::Failed(failure) => entry["error"] = json!(Error::from(failure).to_string()),
                ProjectResult::Checked(checked) => {
                    entry["decision"] = json!(DecisionReport { checked, explain: false }.json())
                }
            }
            entry
        };
        json!({ "verdict": self.verdict(), "projects": self.projects.iter().map(entry).collect::<Value>() })
    }
}
