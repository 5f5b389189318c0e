//! Numbers of any sort: latency, benchmarks, the size of a bundle, a mutation score.

mod about;
pub mod facts;
mod formats;
pub mod gates;
pub mod join;
pub mod keys;
pub mod kind;
pub mod read;
pub mod stricter;
pub mod summary;
