//! The git hooks: their scripts, and what they allow.

mod caller;
mod host;
mod install;
mod judge;
mod local;
mod script;
mod server;
mod update;

pub use install::{install_local, install_server, uninstall};
pub use local::{before_push, before_tag};
pub use script::Hook;
pub use server::before_receive;
