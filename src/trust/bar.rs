//! What keeps a signer from signing a release off.

use std::collections::BTreeMap;

use crate::record::signers::SignerId;

/// Why `approvals.notAuthors` does not count a signer.
#[derive(Debug, Clone, PartialEq)]
pub enum Bar {
    IsAuthor { email: String },
    NoAddress,
}

/// The signers whose sign-offs do not count, each with the reason.
pub type Bars = BTreeMap<SignerId, Bar>;
