//! Turns commands and scripts into JUnit. The only module that runs the project's code.

mod attempt;
mod folders;
mod junit;
mod scripts;
mod watch;

pub use attempt::{Finished, Limits, Runnable, RunningTest, end_tests_on_signal, run_without_key};
pub use folders::prepare_folders;
pub use junit::{counts, junit};
pub use scripts::scripts;
pub use watch::Watch;
