//! What an environment asks of a deployment, and what has run in each. Pure.
//!
//! Releases never depend on deployments, so a command that is not about those need not read them.

mod deployments;
mod freeze;
mod rules;

pub use deployments::{Basis, Deployment, DeploymentOutcome, Deployments, Progress};
pub use freeze::Freeze;
pub use rules::{UnmetRule, lacks};
