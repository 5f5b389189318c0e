//! `demo`: prints the scenes of a release as they are played.

use std::path::PathBuf;

use super::exit::Exit;
use super::terminal;
use crate::error::{Context, Result};
use crate::setup::demo::{Stage, play};

/// Play a whole release in a scratch repository
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate demo playground")]
pub struct Args {
    /// Keep the repositories in this new folder [default: a temporary one]
    dir: Option<PathBuf>,
}

struct Terminal;

impl Stage for Terminal {
    fn scene(&mut self, heading: &str) -> Result<()> {
        let style = anstyle::AnsiColor::Cyan.on_default().bold();
        self.line(&format!("\n{style}== {heading}{style:#}"))
    }

    fn line(&mut self, text: &str) -> Result<()> {
        terminal::print(&format!("{text}\n"))
    }
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        play(self.dir.as_deref().unwrap_or(scratch.path()), &mut Terminal)?;
        let look = self.dir.map_or("To look around afterwards, give the demo a folder.".into(), |folder| {
            format!("The repositories are in {}.", folder.display())
        });
        terminal::print_lines([
            String::new(),
            format!("{look} To start in your own repository, run `release-gate init`."),
        ])
    }
}
