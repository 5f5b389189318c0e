//! The stored form of the gates' inputs.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    content: T,
}

pub fn encode(content: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&Stored { format: FORMAT, content }).context("cannot encode the facts")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match serde_json::from_slice::<Stored<T>>(bytes) {
        Ok(Stored { format: FORMAT, content }) => Ok(content),
        _ => {
            Err(Error::new("the stored facts are not in a format that this version reads")
                .next("Upgrade release-gate."))
        }
    }
}
