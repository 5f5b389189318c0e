//! The packages in a release, from its software bill of materials.

mod about;
pub mod cyclonedx;
pub mod facts;
mod gates;
pub mod keys;
pub mod kind;
pub mod licence;
mod read;
mod spdx;
pub mod url;
