//! Bytes to `Criteria`, with a project's file merged over the shared one.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use super::keys::{Criteria, DEFAULT_TAGS};
use super::schema::Schema;
use super::strict::{MAX_BYTES, SettingsDocument, join};
use super::validate;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::kinds::shared::mistakes::Mistakes;

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Criteria>);

/// One criteria file, not yet parsed. Its `path` is for messages.
pub struct CriteriaFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

impl CriteriaFile {
    /// Stops just past the limit of a settings file, so that parsing refuses it. `name` is for messages.
    pub fn read(location: &Path, name: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(location).context(name)?;
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).context(name)?;
        Ok(Self { path: name.to_owned(), bytes })
    }
}

/// Valid criteria, and where they came from.
pub struct LoadedCriteria {
    pub criteria: Arc<Criteria>,
    /// The file's bytes; for a project, the merged JSON.
    pub text: Vec<u8>,
    /// The hash of `text`.
    pub sha256: Digest,
    pub path: String,
    pub(super) merged: Value,
    /// The files that were merged. The project's comes first, as its values win.
    documents: Vec<SettingsDocument>,
}

impl LoadedCriteria {
    /// The `file:line` that gives a dotted key its value.
    pub fn origin(&self, key: &str) -> Option<String> {
        self.documents.iter().find_map(|document| Some(format!("{}:{}", document.path, document.line(key)?)))
    }

    /// What the merged files say, by dotted key, with no defaults filled in.
    pub fn stated_values(&self) -> BTreeMap<String, Value> {
        leaves(&self.merged)
    }
}

/// Parses, merges and validates the criteria.
/// `check_gates` finds the mistakes that take the list of gates, which this folder does not know.
pub fn load(
    shared: &CriteriaFile,
    project: Option<&CriteriaFile>,
    check_gates: fn(&Criteria, &mut Mistakes),
) -> Result<LoadedCriteria> {
    let mut documents = vec![SettingsDocument::parse(&shared.path, &shared.bytes, &SCHEMA, false)?];
    let mut merged = documents[0].value.clone();
    let mut text = shared.bytes.clone();
    if let Some(project) = project {
        let mut overlay = SettingsDocument::parse(&project.path, &project.bytes, &SCHEMA, true)?;
        let tags = |file: &Value| file["release"]["tags"].as_str().unwrap_or(DEFAULT_TAGS).to_owned();
        let shared_tags = tags(&merged);
        merge(&mut merged, &overlay.value);
        if tags(&merged) == shared_tags {
            overlay.reject(
                "release",
                r#"a project needs a tag pattern of its own, such as "release": { "tags": "app-v[0-9]*" }"#.into(),
            );
        }
        text = merged.to_string().into_bytes();
        documents.insert(0, overlay);
    }
    let criteria = serde_json::from_value::<Criteria>(merged.clone());
    let wrong = match &criteria {
        Ok(criteria) => validate::mistakes(criteria, check_gates),
        Err(error) => vec![(String::new(), error.to_string())],
    };
    for (key, cause) in wrong {
        let holder = documents.iter().position(|document| document.line(&key).is_some());
        documents[holder.unwrap_or(0)].reject(&key, cause);
    }
    let mistakes: Vec<_> = documents.iter().flat_map(SettingsDocument::mistakes).collect();
    match criteria {
        Ok(criteria) if mistakes.is_empty() => {
            let (sha256, path) = (Digest::of(&text), documents[0].path.clone());
            Ok(LoadedCriteria { criteria: Arc::new(criteria), text, sha256, path, merged, documents })
        }
        _ => {
            Err(Error::several(mistakes)
                .next("Correct the criteria; `release-gate schema criteria` describes every key."))
        }
    }
}

/// JSON Merge Patch: objects merge, `null` removes, and anything else replaces.
fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else {
        *target = patch.clone();
        return;
    };
    let mut map = target.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, change) in changes {
        if change.is_null() {
            map.shift_remove(key);
        } else {
            merge(map.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = map.into();
}

/// Every value that says something, by dotted key. A list is one value. `$schema` and `$comment` say nothing.
pub fn leaves(value: &Value) -> BTreeMap<String, Value> {
    let mut found = BTreeMap::new();
    let mut pending = vec![(String::new(), value)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(map) => pending.extend(
                map.iter()
                    .filter(|(name, _)| !(key.is_empty() && name.starts_with('$')))
                    .map(|(name, child)| (join(&key, name), child)),
            ),
            Value::Null | Value::Bool(false) => {}
            Value::Array(items) if items.is_empty() => {}
            _ => {
                found.insert(key, value.clone());
            }
        }
    }
    found
}
