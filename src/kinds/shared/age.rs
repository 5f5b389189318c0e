//! How old evidence is.

use jiff::{SignedDuration, Timestamp};

use super::gate::{Gate, Item};
use crate::evidence::facts::EvidenceFile;
use crate::words::moment;

/// Some tools write local time and call it UTC, so this much of the future is forgiven.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(14);

/// Met if no file is older than `hours`, or dated in the future.
pub fn judge_age(gate: Gate, files: &[&EvidenceFile], hours: f64, now: Timestamp, cure: &str) -> Gate {
    let Some(oldest) = files.iter().map(|file| file.oldest_time()).min() else {
        return gate.not_checked("no evidence", "Write the reports first.");
    };
    let mut faults = Vec::new();
    for file in files {
        let newest = file.written.map_or(file.modified, |written| written.max(file.modified));
        if now.duration_since(file.oldest_time()).as_secs_f64() > hours * 3600.0 {
            faults.push(Item::about(file, format_args!("from {}", moment(file.oldest_time()))));
        } else if newest.duration_since(now) > CLOCK_SKEW {
            faults.push(Item::about(file, format_args!("dated {}, which is in the future", moment(newest))));
        }
    }
    gate.judge(faults.is_empty(), format!("the oldest is from {}", moment(oldest)), cure).items(faults)
}
