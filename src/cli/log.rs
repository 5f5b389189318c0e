//! `log`: lists the records. As HTML, it is the audit page.

use std::io::IsTerminal;
use std::num::NonZeroUsize;

use super::exit::Exit;
use super::options::{AuditOptions, TableFormat, TableOptions};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::{audit, deployed, log};
use crate::error::Result;
use crate::report::{self, audit_page};

/// List every decision, sign-off and withdrawal, and the ledger's entries
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate log --format html > audit.html")]
pub struct Args {
    /// List only this many of the newest records [default: 50 on a terminal, else all]
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<NonZeroUsize>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    options: AuditOptions,
}

const MOST_ON_TERMINAL: usize = 50;

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let repo = environment.repo()?;
        let request = audit::Request { period: self.table.period()?, ..self.options.request(environment) };
        let mut log = terminal::with_progress(|| log::read(&repo, &request.project, &request.trust, request.period))?;
        let is_on_terminal = matches!(self.table.format, TableFormat::Text) && std::io::stdout().is_terminal();
        log.most = self.max_count.map(NonZeroUsize::get).or(is_on_terminal.then_some(MOST_ON_TERMINAL));
        match self.table.format {
            TableFormat::Html => {
                let all = terminal::with_progress(|| {
                    audit::all(&repo, &audit::Request { extras: audit::Extras::Comparisons, ..request.clone() })
                })?;
                let deployments = terminal::with_progress(|| deployed::audit(&repo, None, &request))?;
                terminal::print(&audit_page::render(&all, &log, &deployments, &request))?
            }
            _ => self.table.print(&log, || report::log::csv(&log))?,
        }
        Ok(Exit::Yes)
    }
}
