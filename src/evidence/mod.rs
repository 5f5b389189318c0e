//! Files to hashes and facts. No limit or exclusion from the criteria is applied here.

mod collect;
mod coverage;
pub mod facts;
mod file;
mod formats;
pub mod limits;
mod lines;
mod paths;
mod report;
mod select;
mod stream;
mod xml;

pub use collect::{Collected, Tree};
pub use file::hash_file;
pub use select::{Picked, Selection, stored_name, walk};

/// Reads one report from memory, for the fuzzer. True if it has no problem.
pub fn is_sound_report(mut bytes: &[u8]) -> bool {
    let report = formats::read(&mut bytes, Some(&Default::default()));
    report.covered.iter().for_each(|file| drop(file.data.summarise(&[(1, 3), (7, 1 << 30)])));
    report.problem.is_none()
}
