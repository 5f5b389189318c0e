//! What each gate makes of the evidence.

mod baselines;
mod changes;
mod consistency;
mod coverage;
mod defects;
mod earlier_runs;
mod findings;
mod k11;
mod limits;
mod manual_tests;
mod metrics;
pub mod packages;
mod requirements;
mod risks_and_triggers;
mod vulnerabilities;
