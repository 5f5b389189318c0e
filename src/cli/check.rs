//! `check`: prints the verdict, writes the reports for CI, and chooses the exit code.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::exit::Exit;
use super::options::{ChangeOptions, CriteriaOptions, EvidenceOptions, Output, SigningKey, Trust};
use super::terminal;
use crate::actions::check::{Request, check, check_all};
use crate::actions::environment::ProcessContext;
use crate::error::{Context, Result};
use crate::gates::Verdict;
use crate::report::decision::DecisionReport;
use crate::report::projects::ProjectsReport;
use crate::report::{OutputFormat, Printable, github};

/// Decide whether this commit may ship, and record the signed decision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate check                      Everything since the last release
  release-gate check --since origin/main  Does this branch make things worse?
  release-gate check --fail-on never      Record and recommend, but stop nothing")]
pub struct Args {
    #[command(flatten)]
    changes: ChangeOptions,
    #[command(flatten)]
    criteria: CriteriaOptions,
    /// The tag that it is to get, which settles its project and the release that it is measured from
    #[arg(long = "as", value_name = "NAME", conflicts_with = "all_projects")]
    intended: Option<String>,
    /// Decide every project that has changed, or has no gated release yet; exit with the worst
    #[arg(long, conflicts_with_all = ["project", "criteria", "artifact"])]
    all_projects: bool,
    /// Treat a gate that could not be checked as a no-go
    #[arg(long)]
    strict: bool,
    /// The mildest verdict that gives a non-zero exit code; the record is the same either way
    #[arg(long, value_enum, value_name = "VERDICT", default_value = "needs-person")]
    fail_on: FailOn,
    /// Show every gate with its rule, every item with its file and line, and the hashes
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    output: Output,
    /// Also write release-decision.md and release-decision.json to this folder
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    key: SigningKey,
    /// Store this text with the decision, such as a build number
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Bind this built file, folder or NAME@sha256:HEX to the decision; may repeat
    #[arg(long, value_name = "BUILD")]
    artifact: Vec<PathBuf>,
    /// Store the evidence files themselves in git, with any secrets that they hold
    #[arg(long)]
    keep_evidence: bool,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    evidence: EvidenceOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    NoGo,
    NeedsPerson,
    Conditions,
    Never,
}

impl FailOn {
    fn exit(self, verdict: Verdict) -> Exit {
        match (verdict, self) {
            (_, Self::Never) => Exit::Yes,
            (Verdict::NoGo, _) | (Verdict::GoWithConditions, Self::Conditions) => Exit::No,
            (Verdict::NeedsPerson, Self::NeedsPerson | Self::Conditions) => Exit::NeedsPerson,
            _ => Exit::Yes,
        }
    }
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let request = Request {
            choice: self.criteria.into(),
            sources: self.evidence.into(),
            since: self.changes.since,
            intended: self.intended,
            changed: self.changes.changed,
            trust: self.trust.trust,
            strict: self.strict,
            label: self.label,
            dry_run: self.dry_run,
            key: self.key.key,
            artifacts: self.artifact,
            keep_evidence: self.keep_evidence,
        };
        let folder = self.output_dir.or_else(folder_on_github);
        // The reader of a page has no flag to pass.
        let explain = self.explain || self.output.format == OutputFormat::Html;
        if self.all_projects {
            let projects = terminal::with_progress(|| check_all(environment, &request))?;
            let report = ProjectsReport { projects: &projects, explain };
            let markdown = write_reports(&report, folder.as_deref())?;
            if is_on_github() {
                report.checked().for_each(|checked| terminal::print_aside(&github::annotations(checked)));
                tell_github(&ProjectsReport { explain: false, ..report }, &github::outputs_of_all(&report, &markdown))?;
            }
            self.output.print(&report)?;
            return Ok(report.verdict().map_or(Exit::CouldNotTell, |verdict| self.fail_on.exit(verdict)));
        }
        let checked = terminal::with_progress(|| check(environment, &request))?;
        let report = DecisionReport { checked: &checked, explain };
        let markdown = write_reports(&report, folder.as_deref())?;
        if is_on_github() {
            // The runner reads commands from both streams, so standard output stays in the format asked for.
            terminal::print_aside(&github::annotations(&checked));
            tell_github(&DecisionReport { explain: false, ..report }, &github::outputs(&checked, &markdown))?;
        }
        self.output.print(&report)?;
        let exit = self.fail_on.exit(checked.decision.verdict);
        // Freeing a million names one by one takes longer than ending the process.
        std::mem::forget(checked);
        Ok(exit)
    }
}

fn is_on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Where the reports go in GitHub Actions, if no folder is named.
fn folder_on_github() -> Option<PathBuf> {
    if !is_on_github() {
        return None;
    }
    Some(path_in_variable("RUNNER_TEMP")?.join("release-gate"))
}

fn path_in_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Returns the path of the Markdown report, which is empty if there is no folder.
fn write_reports(report: &impl Printable, folder: Option<&Path>) -> Result<String> {
    let Some(folder) = folder else { return Ok(String::new()) };
    let write = || {
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join("release-decision.json"), report.render(OutputFormat::Json))?;
        let markdown = std::path::absolute(folder.join("release-decision.md"))?;
        std::fs::write(&markdown, report.render(OutputFormat::Markdown))
            .map(|()| markdown.to_string_lossy().into_owned())
    };
    write().context(format_args!("cannot write the reports to {}", folder.display()))
}

/// Appends the report to the job's summary, and `outputs` to the step's outputs.
fn tell_github(report: &impl Printable, outputs: &str) -> Result<()> {
    let summary = report.render(OutputFormat::Markdown);
    for (name, text) in [("GITHUB_STEP_SUMMARY", summary.as_str()), ("GITHUB_OUTPUT", outputs)] {
        let append = |path| std::fs::File::options().create(true).append(true).open(path)?.write_all(text.as_bytes());
        path_in_variable(name).map_or(Ok(()), append).context(format_args!("cannot write to {name}"))?;
    }
    Ok(())
}
