//! The use cases: check, trust, "may this be released?", verify, sync and hooks.

pub mod audit;
pub mod chain;
pub mod check;
pub mod guard;
mod history;
pub mod hooks;
mod last_release;
pub mod log;
mod originals;
mod recording;
mod releasable;
mod replay;
mod root;
pub mod settings;
pub mod sign_off;
pub mod standing;
pub mod sync;
pub mod tag;
pub mod workspace;

pub use recording::Recorded;
pub use releasable::Purpose;
pub use root::TRUST_CONFIG;
