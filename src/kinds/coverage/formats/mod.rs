//! The formats of coverage.

mod clover;
mod cobertura;
mod cobertura_class;
mod gocover;
mod jacoco;
mod lcov;
mod lcov_entry;
mod opencover;
mod sonar;
mod totals;

use super::report::CoverageRecords;
use crate::evidence::format::Format;

/// The first that takes a file reads it.
pub const ALL: &[Format<CoverageRecords>] = &[
    clover::FORMAT,
    sonar::FORMAT,
    opencover::FORMAT,
    cobertura::FORMAT,
    gocover::FORMAT,
    jacoco::FORMAT,
    lcov::FORMAT,
    totals::FORMAT,
];
