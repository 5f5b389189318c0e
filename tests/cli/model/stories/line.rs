//! One step of a story, split into its words.

use std::collections::BTreeMap;

use crate::model::world::Commit;

/// As in `check 2 by=ci tests=a,!b`.
pub struct Line<'s> {
    pub verb: &'s str,
    pub words: Vec<&'s str>,
    pub options: BTreeMap<&'s str, &'s str>,
}

impl<'s> Line<'s> {
    pub fn parse(text: &'s str) -> Self {
        let mut parts = text.split_whitespace();
        let mut line = Self { verb: parts.next().unwrap(), words: Vec::new(), options: BTreeMap::new() };
        for part in parts {
            match part.split_once('=') {
                Some((name, value)) => _ = line.options.insert(name, value),
                None => line.words.push(part),
            }
        }
        line
    }

    pub fn option(&self, name: &str) -> Option<&'s str> {
        self.options.get(name).copied()
    }

    /// The commit that the last word names.
    pub fn commit(&self) -> Commit {
        self.words.last().unwrap().parse().unwrap()
    }

    pub fn project(&self) -> Option<String> {
        self.option("project").map(str::to_owned)
    }
}
