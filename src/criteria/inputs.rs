//! The section `inputs`, which has a key for each role that the kinds list there.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::evidence::Patterns;
use crate::kinds;

const PACKS: &str = "packs";

/// Only the lists that are not empty, so that two that say the same are equal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Vec<String>>")]
pub struct InputPatterns(pub(super) BTreeMap<String, Vec<String>>);

/// The keys that `inputs` may have, each with its description.
fn keys() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_roles = kinds::roles().filter_map(|role| match role.patterns {
        Patterns::Inputs(description) => Some((role.0.name, description)),
        Patterns::Own | Patterns::Nowhere => None,
    });
    of_roles.chain([(PACKS, "The jobs whose packs must be there; `*` matches anything.")])
}

impl InputPatterns {
    /// The list at this key, which is empty if the key is not stated.
    pub fn list(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// Replaces the list at this key.
    pub fn set(&mut self, key: &str, list: Vec<String>) {
        self.0.insert(key.to_owned(), list);
        self.0.retain(|_, list| !list.is_empty());
    }

    /// The jobs whose packs must be there.
    pub fn packs(&self) -> &[String] {
        self.list(PACKS)
    }

    /// Replaces the jobs whose packs must be there.
    pub fn set_packs(&mut self, jobs: Vec<String>) {
        self.set(PACKS, jobs);
    }
}

impl TryFrom<BTreeMap<String, Vec<String>>> for InputPatterns {
    type Error = String;

    fn try_from(mut lists: BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        if let Some(unknown) = lists.keys().find(|name| keys().all(|(key, _)| key != *name)) {
            return Err(format!("unknown key `inputs.{unknown}`"));
        }
        lists.retain(|_, list| !list.is_empty());
        Ok(Self(lists))
    }
}

impl JsonSchema for InputPatterns {
    fn schema_name() -> Cow<'static, str> {
        "InputPatterns".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let list = |text| json!({ "description": text, "type": "array", "items": { "type": "string" }, "default": [] });
        let properties: Map<_, _> = keys().map(|(key, description)| (key.to_owned(), list(description))).collect();
        json_schema!({
            "description": "Where the reports are, from the top of the repository. Git-ignored files match too.",
            "type": "object",
            "properties": properties,
            "additionalProperties": false,
        })
    }
}
