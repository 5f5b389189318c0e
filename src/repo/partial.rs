//! Fetches what a partial clone, or `sync --recent`, has left out. gix does not do that by itself.

use super::handle::Repo;
use super::id::{Id, parse_id};
use crate::error::Result;

impl Repo {
    /// The remote that has promised the objects which this clone lacks.
    fn promisor(&self) -> Option<String> {
        let remotes = self.git.remote_names();
        let mut names = remotes.iter().map(ToString::to_string);
        names
            .find(|name| self.config_flag(&format!("remote.{name}.promisor")))
            .or(self.config("extensions.partialClone"))
    }

    /// Whether git left objects out, as with `clone --filter`. Having a record remote does not count.
    pub fn is_partial(&self) -> bool {
        self.promisor().is_some()
    }

    /// Fetches those of the objects that were left out, all at once.
    pub fn fetch_missing(&self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let (promisor, record_remote) = (self.promisor(), self.record_remote()?);
        let Some(remote) = promisor.as_ref().or(record_remote.as_ref().map(|record_remote| &record_remote.remote))
        else {
            return Ok(());
        };
        let lacking: Vec<_> = ids.into_iter().filter(|&id| !id.is_null() && !self.has_object(id)).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let (filter, cause) = match promisor {
            Some(_) => ("--filter=blob:none", "this partial clone lacks files that are needed"),
            None => ("--no-filter", "`sync --recent` left out records that are needed"),
        };
        self.program()?.fetch_objects(remote, filter, &lacking).map_err(|mut error| {
            error.causes.insert(0, format!("{cause}, and they cannot be fetched"));
            error
        })
    }

    /// Fetches every tree, and every version of the files that these patterns match from the top.
    pub fn fetch_history_of(&self, patterns: &[String]) -> Result<()> {
        self.fetch_missing(self.left_out(&["--filter=blob:none"])?)?;
        let specs: Vec<_> = patterns.iter().map(|pattern| format!(":(top,glob){pattern}")).collect();
        let mut arguments = vec!["--full-history", "--"];
        arguments.extend(specs.iter().map(String::as_str));
        self.fetch_missing(self.left_out(&arguments)?)
    }

    /// The objects that some ref reaches and this clone lacks. `narrowing` are further arguments of `git rev-list`.
    fn left_out(&self, narrowing: &[&str]) -> Result<Vec<Id>> {
        let listing = ["rev-list", "--quiet", "--objects", "--missing=print", "--all"];
        let listed = self.program()?.run(&[&listing, narrowing].concat(), "")?;
        Ok(listed.lines().filter_map(|line| parse_id(line.strip_prefix('?')?)).collect())
    }
}
