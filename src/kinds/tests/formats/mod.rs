//! The formats of test results.

mod companion;
mod ctrf;
mod junit;
mod nunit;
mod testng;
mod trx;
mod xunit;

pub use companion::NAME as COMPANION;

use super::report::TestResults;
use crate::evidence::format::Format;

/// The first that takes a file reads it.
pub const ALL: &[Format<TestResults>] =
    &[companion::FORMAT, junit::FORMAT, nunit::FORMAT, testng::FORMAT, ctrf::FORMAT, trx::FORMAT, xunit::FORMAT];
