//! A time in which nothing is to be deployed.

use crate::digest::Digest;
use crate::gates::GateId;
use crate::record::events::NewFreeze;

/// A freeze that the ledger has admitted.
#[derive(Clone)]
pub struct Freeze {
    pub id: Digest,
    pub body: NewFreeze,
    pub signer: String,
    /// The names of those who have said that the freeze is over.
    pub lifted_by: Vec<String>,
    /// How many more people must say so. At zero, the freeze is lifted.
    pub lifts_lacking: usize,
}

impl Freeze {
    /// The id by which an override lists this freeze among the open gates that its signer saw.
    pub fn gate_id(&self) -> GateId {
        GateId::in_family("freeze", self.id)
    }
}
