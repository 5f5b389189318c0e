use super::exit::Exit;
use super::options::{SigningKey, Trust};
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::tag::{Request, create};
use crate::error::Result;
use crate::report::done;

/// Make an annotated release tag, if and only if the commit is releasable; with a key, sign for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate tag v2.4.0")]
pub struct Args {
    /// The tag's name, which also picks the project
    name: String,
    /// The commit to tag
    #[arg(default_value = "HEAD")]
    rev: String,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let request = Request { name: self.name, revision: self.rev, key: self.key.key, trust: self.trust.trust };
        let tagged = create(environment, &request)?;
        terminal::print_lines(done::tagged(&request.name, &tagged))
    }
}
