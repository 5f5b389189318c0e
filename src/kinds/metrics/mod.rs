//! Numbers of any sort: latency, benchmarks, the size of a bundle, a mutation score.

pub mod facts;
mod formats;
pub mod gates;
pub mod join;
pub mod keys;
pub mod read;
pub mod stricter;
pub mod summary;
