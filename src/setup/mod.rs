//! Getting started: `init`, editing the signers, and the demo.

pub mod ci;
pub mod demo;
mod ecosystems;
pub mod init;
mod measures;
mod packages;
mod release_keys;
pub mod signers;
mod sources;
mod starter;
mod version_files;
mod widen;
