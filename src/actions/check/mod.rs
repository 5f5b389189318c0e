//! `check` and `plan`. A check flows one way: open, locate, read, decide, record.

mod all;
mod checked;
mod flow;
mod locate;
mod measure;
mod permit;
mod read;
mod record;
mod request;

pub use all::{ProjectResult, ProjectRow, check_all};
pub use checked::{Checked, Preview, Recorded};
pub use flow::{Planned, check, plan};
pub use request::Request;
