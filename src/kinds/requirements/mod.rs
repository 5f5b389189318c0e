//! Requirements, and the tests that show each to be met.

mod about;
pub mod csv;
pub mod facts;
pub mod gates;
pub mod keys;
pub mod kind;
pub mod link;
pub mod summary;
pub mod view;
