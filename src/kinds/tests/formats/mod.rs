//! The formats of test results.

mod junit;
mod nunit;
mod trx;
mod xunit;

use super::report::Tests;
use crate::evidence::format::Format;

/// The first that takes a file reads it.
pub const ALL: &[Format<Tests>] = &[junit::FORMAT, nunit::FORMAT, trx::FORMAT, xunit::FORMAT];
