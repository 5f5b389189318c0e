//! `deployed`: what runs where.

use jiff::Timestamp;

use super::exit::Exit;
use super::options::{AuditOptions, Output, parse_moment};
use crate::actions::deployed::{PlaceStatus, deployed};
use crate::actions::environment::ProcessContext;
use crate::error::Result;

/// Show what runs where, since when, and who let it in; exit 1 if a withdrawn release still runs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  release-gate sync --fetch && release-gate deployed\n  release-gate deployed production --at 2027-03-31"
)]
pub struct Args {
    /// Only this environment
    #[arg(value_name = "ENV")]
    name: Option<String>,
    /// As it was at the end of this day in UTC, or at a time such as 2027-03-31T14:00+01:00
    #[arg(long, value_name = "DATE", value_parser = parse_moment)]
    at: Option<Timestamp>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let found = deployed(&environment.repo()?, self.name.as_deref(), self.at, &self.options.request(environment))?;
        self.output.print(&found)?;
        let is_now = self.at.is_none_or(|at| at >= environment.now);
        let withdrawn_code_runs = is_now && found.places.iter().any(PlaceStatus::has_withdrawn_code);
        Ok(Exit::yes_if(!withdrawn_code_runs))
    }
}
