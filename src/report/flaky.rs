//! The report of `flaky`, and the mark on a failing test that has such a past.

use serde_json::{Value, json};

use super::page::{Block, Page, Tone};
use super::render::Printable;
use crate::actions::flaky::{FlakyHistories, FlakyHistory, Ranking};
use crate::words::{count, first_of, moment, short};

/// A note for each failing test of one decision that has been flaky before.
pub fn notes(pasts: &FlakyHistories) -> Vec<String> {
    const SHOWN: usize = 20;
    let note = |(test, past): (&String, &FlakyHistory)| {
        let retries = (past.retries > 0).then(|| format!("passed only on a retry in {}", count(past.retries, "run")));
        let flips = (past.flips > 0).then(|| format!("both failed and passed on {}", count(past.flips, "tree")));
        let deeds: Vec<_> = retries.into_iter().chain(flips).collect();
        format!(
            "{test} fails, and has been flaky: it {}, last on {}.",
            deeds.join(", and "),
            past.last_seen.strftime("%Y-%m-%d")
        )
    };
    first_of(pasts.iter().map(note), SHOWN, "; `release-gate flaky` lists all")
}

impl Printable for Ranking {
    fn page(&self) -> Page {
        const COLUMNS: &[&str] = &["Passed on a retry", "Failed and passed on one tree", "Last seen", "Commit", "Test"];
        let mut page = Page::default();
        let title = format!("{} in {}", count(self.tests.len(), "flaky test"), count(self.runs, "recorded run"));
        page.add(Block::Title(if self.tests.is_empty() { Tone::Plain } else { Tone::Caution }, title));
        let row = |(test, past): &(String, FlakyHistory)| {
            let FlakyHistory { retries, flips, last_seen, last_commit } = past;
            vec![retries.to_string(), flips.to_string(), moment(*last_seen), short(last_commit), test.clone()]
        };
        if !self.tests.is_empty() {
            page.add(Block::Table(COLUMNS, self.tests.iter().map(row).collect()));
        } else if self.runs == 0 {
            page.add(Block::Text("Fetch the records with `release-gate sync --fetch`.".into()));
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let test = |(test, past): &(String, FlakyHistory)| {
            json!({
                "test": test,
                "passedOnRetry": past.retries,
                "failedAndPassed": past.flips,
                "lastSeen": past.last_seen,
                "lastCommit": past.last_commit.to_string(),
            })
        };
        json!({ "runs": self.runs, "tests": self.tests.iter().map(test).collect::<Value>() })
    }
}
