//! From a decision to a tag: sign-offs, versions, builds and withdrawals.

mod authors;
mod builds;
mod bumps;
mod delegated_signing;
mod monorepos;
mod projects;
mod release_tools;
mod sign_offs;
mod tag_names;
mod tagging;
mod withdrawals;
