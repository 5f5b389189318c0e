//! `signers.json`: whose signature counts, and for what.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::public_key::{Fingerprint, PublicKey};
use crate::criteria::schema::Schema;
use crate::criteria::strict::Document;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::words::list;

pub const PATH: &str = ".release-gate/signers.json";

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<SignersFile>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Decide,
    Approve,
    Override,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Decide, Self::Approve, Self::Override];
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["decide", "approve", "override"][*self as usize])
    }
}

/// The keys that may sign this repository's records.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignersFile {
    /// Where editors find the schema.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    signers: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Shown in reports.
    name: String,
    /// An OpenSSH Ed25519 public key: `ssh-ed25519 AAAA...`.
    key: String,
    #[schemars(length(min = 1))]
    roles: Vec<Role>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signer {
    pub name: String,
    pub key: PublicKey,
    pub roles: BTreeSet<Role>,
}

impl std::fmt::Display for Signer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}) {}", self.name, list(&self.roles), self.key.fingerprint)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Signers {
    pub list: Vec<Signer>,
    pub schema: Option<String>,
}

impl Signers {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut document = Document::parse(PATH, bytes, &SCHEMA, false)?;
        let file: SignersFile = serde_json::from_value(document.value.clone()).unwrap_or_default();
        let mut signers = Self { list: Vec::new(), schema: file.schema };
        for (index, Entry { name, key, roles }) in file.signers.into_iter().enumerate() {
            let mut reject =
                |field: &str, cause: &str| document.reject(&format!("signers.{index}.{field}"), cause.to_owned());
            match PublicKey::parse(&key) {
                _ if name.trim().is_empty() => reject("name", "a signer needs a name"),
                None => reject("key", "not an OpenSSH Ed25519 public key; paste the line from its .pub file"),
                Some(key) if signers.find(&key.fingerprint).is_some() => {
                    reject("key", "this key is listed twice; give one entry all its roles")
                }
                Some(key) => signers.list.push(Signer { name, key, roles: roles.into_iter().collect() }),
            }
        }
        match document.mistakes() {
            mistakes if mistakes.is_empty() => Ok(signers),
            mistakes => {
                Err(Error::several(mistakes).next("Correct the file; `release-gate signers add` writes valid entries."))
            }
        }
    }

    pub fn to_json(&self) -> String {
        let entry = |signer: &Signer| Entry {
            name: signer.name.clone(),
            key: signer.key.to_string(),
            roles: signer.roles.iter().copied().collect(),
        };
        let file = SignersFile { schema: self.schema.clone(), signers: self.list.iter().map(entry).collect() };
        serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
    }

    /// Of who may do what; layout and order play no part.
    pub fn digest(&self) -> Digest {
        let entries: BTreeSet<_> =
            self.list.iter().map(|signer| (&signer.key.fingerprint, &signer.name, &signer.roles)).collect();
        Digest::of(serde_json::to_vec(&entries).unwrap_or_default())
    }

    pub fn find(&self, fingerprint: &Fingerprint) -> Option<&Signer> {
        self.list.iter().find(|signer| signer.key.fingerprint == *fingerprint)
    }

    pub fn allows(&self, fingerprint: &Fingerprint, role: Role) -> bool {
        self.find(fingerprint).is_some_and(|signer| signer.roles.contains(&role))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Signer> {
        self.list.iter().filter(move |signer| signer.roles.contains(&role))
    }

    pub fn changes_to(&self, later: &Self) -> Vec<String> {
        let gone_or_edited = self.list.iter().filter_map(|signer| match later.find(&signer.key.fingerprint) {
            None => Some(format!("removed: {signer}")),
            Some(now) => {
                (now != signer).then(|| format!("changed: {signer} is now {} ({})", now.name, list(&now.roles)))
            }
        });
        let added = later.list.iter().filter(|signer| self.find(&signer.key.fingerprint).is_none());
        gone_or_edited.chain(added.map(|signer| format!("added: {signer}"))).collect()
    }
}
