//! `run`: runs tests that write no report, and exits 1 if one fails.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::exit::Exit;
use super::options::ProjectOption;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::workspace::{CriteriaChoice, Workspace};
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceRole;
use crate::kinds;
use crate::kinds::tests::facts::TestOutcome;
use crate::runner::{self, Limits, Runnable, RunningTest, Watch};
use crate::words::inert;

/// Run the criteria's commands, one command or a folder of scripts, and write the results as JUnit
#[derive(clap::Args, Clone)]
#[command(after_help = "\
Examples:
  release-gate run && release-gate check
  release-gate run --name audit --output reports/audit.xml -- npm audit
  release-gate run smoke-tests --attempts 2 --timeout 60 --output reports/smoke.xml")]
pub struct Args {
    /// Run each *.sh in this folder with bash, except those named in its quarantine.txt
    #[arg(conflicts_with = "command")]
    dir: Option<PathBuf>,
    /// Name the suite, and the command's test [default: the folder's or the program's name]
    #[arg(long)]
    name: Option<String>,
    /// Write the JUnit report here
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run a failing test at most this often; a pass on a retry is flaky
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    attempts: u32,
    /// End an attempt and its children after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    #[command(flatten)]
    project: ProjectOption,
    /// The command and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|timeout| !timeout.is_zero())
        .ok_or("expected a time such as 30, 0.5 or 5m")
}

impl Args {
    /// How many of the last arguments go to the command. They are never shown or stored.
    pub(super) fn passed_on(&self) -> usize {
        self.command.len().saturating_sub(1)
    }

    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        if self.dir.is_none() && self.command.is_empty() {
            self.run_criteria(environment)
        } else {
            self.run_and_note_code(environment)
        }
    }

    /// Runs the criteria's `commands`. It goes on after a failure, so that every report is of this run.
    fn run_criteria(self, environment: &ProcessContext) -> Result<Exit> {
        let workspace =
            Workspace::open(environment, &CriteriaChoice { project: self.project.project.clone(), criteria: None })?;
        let loaded = workspace.criteria()?;
        let criteria = &loaded.criteria;
        if criteria.commands.is_empty() || self.output.is_some() || self.name.is_some() {
            let next = "List the project's under `commands`, and run this with no other words; or give one after `--`.";
            return Err(Error::new(format!("no command is given, so those of {} would be run", loaded.path)).next(next));
        }
        let files = workspace.files_of_head().unwrap_or_default();
        let tracked: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        let patterns: Vec<_> = kinds::reports().flat_map(|role| criteria.patterns(role)).collect();
        std::env::set_current_dir(&workspace.top).context(workspace.top.display())?;
        let mut all_passed = true;
        for each in &criteria.commands {
            terminal::print_aside(&format!("Running: {}\n", inert(&each.run)));
            let name = Path::new(&each.output).file_stem().map(|stem| stem.to_string_lossy().into());
            let command = ["bash", "-o", "pipefail", "-c", &each.run].map(OsString::from).into();
            runner::prepare_folders(&workspace.top, patterns.iter().map(String::as_str), &tracked)?;
            let one = Self { name, command, output: Some(each.output.clone().into()), ..self.clone() };
            all_passed &= matches!(one.run_and_note_code(environment)?, Exit::Yes);
        }
        // Some tools empty their folder first.
        runner::prepare_folders(&workspace.top, patterns.iter().map(String::as_str), &tracked)?;
        Ok(Exit::yes_if(all_passed))
    }

    /// Runs the tests, and notes which code the reports that they write ran on.
    fn run_and_note_code(self, environment: &ProcessContext) -> Result<Exit> {
        let made_from_code = kinds::reports().filter(|role| role.can_be_stale).collect();
        watch(environment, made_from_code).note_code(environment.repo().ok().as_ref(), || self.run_tests(environment))
    }

    fn run_tests(self, environment: &ProcessContext) -> Result<Exit> {
        let file_name = self.dir.as_deref().or(self.command.first().map(Path::new)).and_then(Path::file_name);
        let suite =
            self.name.unwrap_or_else(|| file_name.map_or("scripts".into(), |name| name.to_string_lossy().into()));
        let write = |path: &PathBuf, text: &str| {
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, text))
                .context(path.display())
        };
        // A run that is killed must not leave the last run's report to stand for it.
        self.output.iter().try_for_each(|path| write(path, ""))?;
        let (tests, missing) = match &self.dir {
            Some(folder) => runner::scripts(folder)?,
            None => {
                (vec![RunningTest { name: suite.clone(), command: self.command, is_quarantined: false }], Vec::new())
            }
        };
        missing.iter().for_each(|name| {
            terminal::print_aside(&format!("quarantine.txt names {}, which is not there\n", inert(name)))
        });
        if self.timeout.is_some() {
            runner::end_tests_on_signal()?;
        }
        let limits = Limits { attempts: self.attempts, timeout: self.timeout };
        let subject = if self.dir.is_some() {
            Runnable::Script
        } else {
            Runnable::Command(Box::new(watch(environment, vec![EvidenceRole::JUNIT, EvidenceRole::FINDINGS])))
        };
        let announce = |test: &runner::Finished| {
            let outcome = match test.outcome {
                TestOutcome::Skipped => "skipped",
                TestOutcome::Passed => "passed",
                TestOutcome::Flaky => "flaky",
                TestOutcome::Failed => "FAILED",
            };
            let detail = match test.failures.last() {
                Some(failure) if test.outcome == TestOutcome::Failed => format!(" ({failure})"),
                _ => String::new(),
            };
            terminal::print_aside(&format!("{outcome}: {}{detail}\n", inert(&test.name)));
        };
        let finished: Vec<_> = tests.into_iter().map(|test| test.run(&subject, limits)).inspect(announce).collect();
        self.output.iter().try_for_each(|path| write(path, &runner::junit(&suite, &finished)))?;
        let [passed, failed, skipped] = runner::counts(&finished);
        // A command's standard output is its own.
        if self.dir.is_some() {
            terminal::print(&format!("passed={passed} failed={failed} skipped={skipped}\n"))?;
        }
        Ok(Exit::yes_if(failed == 0))
    }
}

/// Watches what the `inputs` of any project match.
fn watch(environment: &ProcessContext, roles: Vec<EvidenceRole>) -> Watch {
    let workspace = Workspace::open(environment, &CriteriaChoice::default()).ok();
    Watch {
        named: Box::new(move || {
            workspace.iter().flat_map(|each| each.named_by_any_project(&each.top, &roles)).collect()
        }),
    }
}
