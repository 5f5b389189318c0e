//! `check` and `plan`. A check flows one way: open, locate, read, decide, record.

mod checked;
mod flow;
mod locate;
mod permit;
mod read;
mod record;
mod request;

pub use checked::{Checked, Preview, Recorded};
pub use flow::{Planned, check, plan};
pub use request::Request;
