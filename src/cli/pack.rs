//! `pack`: bundles one job's reports, for a check in another job.

use std::path::PathBuf;

use super::exit::Exit;
use super::options::CriteriaOptions;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::pack::{Request, pack};
use crate::error::Result;
use crate::report::pack::lines;

/// Copy the reports into a folder that says which code they ran on, for `check --pack`
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  release-gate pack packs/linux --name linux

It needs no history, key or records. It exits 2 if tracked files are modified, and 3 if a report is
stale or a failing one was left out; that pack is still written, and cannot give a go.")]
pub struct Args {
    /// Write the pack here; an earlier pack there is replaced
    dir: PathBuf,
    /// Name the job [default: the folder's name]
    #[arg(long, value_name = "JOB")]
    name: Option<String>,
    #[command(flatten)]
    criteria: CriteriaOptions,
    /// Take the reports of every project
    #[arg(long, conflicts_with_all = ["project", "criteria"])]
    all_projects: bool,
    /// Look for `inputs` and `evidence.required` here [default: the top of the repository]
    #[arg(long, value_name = "DIR")]
    evidence_root: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let request = Request {
            choice: self.criteria.into(),
            all_projects: self.all_projects,
            root: self.evidence_root,
            folder: self.dir,
            job: self.name,
        };
        let packed = terminal::with_progress(|| pack(environment, &request))?;
        terminal::print_lines(lines(&packed, &request.folder))?;
        Ok(if packed.is_current_and_whole() { Exit::Yes } else { Exit::NeedsPerson })
    }
}
