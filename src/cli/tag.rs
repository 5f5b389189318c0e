//! `tag`: reads the release notes, makes the tag, and with `--push` publishes it.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::exit::Exit;
use super::options::{SigningKey, Trust};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::tag::{Request, create, create_and_push};
use crate::error::{Context, Error, Result};
use crate::record::chain::publishing_remote;
use crate::report::done;

const MAX_NOTES_BYTES: usize = 1 << 20;

/// Make the release tag, if and only if the commit is releasable
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate tag v2.4.0
  release-gate tag v2.4.0 -F notes.md --push")]
pub struct Args {
    /// The tag's name, which also picks the project
    name: String,
    /// The commit to tag
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Put these release notes in the tag; each is a paragraph
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Take the release notes from this file, or with `-` from standard input
    #[arg(short = 'F', long, value_name = "FILE", conflicts_with = "message")]
    file: Option<PathBuf>,
    /// Also send the records, the commit on the current branch, and the tag
    #[arg(long)]
    push: bool,
    /// Where --push sends them [default: git config releaseGate.remote, else origin]
    #[arg(long, value_name = "REMOTE", requires = "push")]
    remote: Option<String>,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    trust: Trust,
}

fn read_notes(path: &Path) -> Result<String> {
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(
            std::fs::File::open(path)
                .context(path.display())
                .map_err(|error| error.next("Correct the path after -F."))?,
        ),
    };
    let mut bytes = Vec::new();
    source.take(MAX_NOTES_BYTES as u64 + 1).read_to_end(&mut bytes).context(path.display())?;
    if bytes.len() > MAX_NOTES_BYTES {
        return Err(
            Error::new(format!("{}: larger than the limit of 1 MiB", path.display())).next("Shorten the notes.")
        );
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let notes = match &self.file {
            Some(path) => read_notes(path)?,
            None => self.message.join("\n\n"),
        };
        let request =
            Request { name: self.name, revision: self.rev, notes, key: self.key.key, trust: self.trust.trust };
        if !self.push {
            let tagged = terminal::with_progress(|| create(environment, &request))?;
            return terminal::print_lines(done::tagged(&request.name, &tagged));
        }
        let remote = self.remote.unwrap_or(publishing_remote(&environment.repo()?));
        terminal::announce_exchange(&remote);
        let published = create_and_push(environment, &request, &remote)?;
        terminal::print_lines(done::published(&request.name, &remote, &published))
    }
}
