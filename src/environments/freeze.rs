//! A time in which nothing is to be deployed.

use crate::digest::Digest;
use crate::gates::GateId;
use crate::record::events::NewFreeze;

/// One that was entered.
#[derive(Clone)]
pub struct Freeze {
    pub id: Digest,
    pub body: NewFreeze,
    pub signer: String,
    /// Those who have said that it is over, and how many more must.
    pub lifted_by: Vec<String>,
    pub lifts_lacking: usize,
}

impl Freeze {
    /// How an override lists it among what was open.
    pub fn gate_id(&self) -> GateId {
        GateId::in_family("freeze", self.id)
    }
}
