//! `freeze`: signs a freeze or its end, which stays in this clone until `sync`.

use jiff::Timestamp;

use super::exit::Exit;
use super::options::{SigningKey, Trust, parse_moment};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::freeze::{Action, Request, freeze};
use crate::error::Result;
use crate::report::deployments::froze;

/// Stop deployments for a time; with no environment, stop releases too
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate freeze production --until 2027-12-27 --reason \"Nobody is on call over the holidays.\"
  release-gate freeze production --lift")]
pub struct Args {
    /// Only this environment
    #[arg(value_name = "ENV")]
    name: Option<String>,
    /// Up to the end of this day in UTC, or a time such as 2027-12-27T09:00+01:00
    #[arg(long, value_name = "DATE", value_parser = parse_moment, required_unless_present = "lift")]
    until: Option<Timestamp>,
    /// Why, in a sentence; it is stored for good
    #[arg(long, value_name = "TEXT", required_unless_present = "lift")]
    reason: Option<String>,
    /// End it now
    #[arg(long, conflicts_with = "until")]
    lift: bool,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let action = match self.until {
            Some(until) => Action::Freeze { until, reason: self.reason.unwrap_or_default() },
            None => Action::Lift { reason: self.reason },
        };
        let request = Request { environment: self.name, action, key: self.key.key, trust: self.trust.trust };
        terminal::print_lines(froze(&freeze(environment, &request)?))
    }
}
