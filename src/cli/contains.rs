//! `contains`: which releases hold a package.

use super::exit::Exit;
use super::options::{AuditOptions, Output};
use crate::actions::environment::ProcessContext;
use crate::actions::packages::contains;
use crate::error::Result;

/// List the releases that hold a package, and the environments that run them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  release-gate contains pkg:npm/lodash\n  release-gate contains pkg:pypi/requests@2.31.0"
)]
pub struct Args {
    /// A package URL; one with no version stands for every version
    #[arg(value_name = "PURL")]
    package: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        self.output.print(&contains(&environment.repo()?, &self.package, &self.options.request(environment))?)?;
        Ok(Exit::Yes)
    }
}
