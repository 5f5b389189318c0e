//! `signers.json`: whose signature counts, and for what.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::public_key::{Fingerprint, KeyRing, PublicKey};
use crate::criteria::schema::Schema;
use crate::criteria::strict::SettingsDocument;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::words::fold;
use crate::words::list;

/// The path of the file, from the top of the repository.
pub const PATH: &str = ".release-gate/signers.json";

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<SignersFile>);

/// What a signer may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Decide,
    Approve,
    Override,
    // Its key may approve and override in the name of another signer, who has that role.
    Delegate,
    Deploy,
}

impl Role {
    /// A key with any of these is a listed key.
    pub const ALL: [Self; 5] = [Self::Decide, Self::Approve, Self::Override, Self::Delegate, Self::Deploy];
    /// The roles that may withdraw. Only `override` may lift.
    pub const WITHDRAWING: [Self; 2] = [Self::Approve, Self::Override];
    /// The roles in which a key signs in its own name.
    pub const DIRECT: [Self; 4] = [Self::Decide, Self::Approve, Self::Override, Self::Deploy];
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Decide => "decide",
            Self::Approve => "approve",
            Self::Override => "override",
            Self::Delegate => "delegate",
            Self::Deploy => "deploy",
        })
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
    /// Shown in reports. Entries that share a name are one signer.
    name: String,
    /// An OpenSSH public key, such as `ssh-ed25519 AAAA...`. Without one, only a delegate can sign for this signer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    /// The addresses that this signer commits with, for `approvals.notAuthors`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    emails: Vec<String>,
    #[schemars(length(min = 1))]
    roles: Vec<Role>,
}

/// What tells one signer from another: the name, whatever its letter case, spaces and Unicode normal form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SignerId(String);

impl SignerId {
    /// `Pat  Lee` and `pat lee` give the same id, so that two spellings cannot make a quorum.
    pub fn of(name: &str) -> Self {
        let normal: String = fold(&name.nfkc().collect::<String>()).nfkc().collect();
        Self(normal.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// What a role is given to.
#[derive(Debug, Clone, Copy)]
pub enum RoleHolder<'a> {
    Key(&'a Fingerprint),
    /// A signer, by any of their entries.
    Name(&'a str),
}

impl<'a> From<&'a Fingerprint> for RoleHolder<'a> {
    fn from(key: &'a Fingerprint) -> Self {
        Self::Key(key)
    }
}

/// One entry of the file.
#[derive(Debug, Clone, PartialEq)]
pub struct Signer {
    pub name: String,
    pub key: Option<PublicKey>,
    pub emails: BTreeSet<String>,
    pub roles: BTreeSet<Role>,
}

impl Signer {
    /// The id of the person, which is the same for all the entries of one signer.
    pub fn id(&self) -> SignerId {
        SignerId::of(&self.name)
    }

    /// `None` for an entry with no key, for which only a delegate can sign.
    pub fn fingerprint(&self) -> Option<&Fingerprint> {
        self.key.as_ref().map(|key| &key.fingerprint)
    }

    fn is(&self, holder: RoleHolder) -> bool {
        match holder {
            RoleHolder::Key(key) => self.fingerprint() == Some(key),
            RoleHolder::Name(name) => self.id() == SignerId::of(name),
        }
    }

    /// Whether the two are one entry, perhaps edited.
    pub fn is_same_entry(&self, other: &Self) -> bool {
        self.key == other.key && (self.key.is_some() || self.id() == other.id())
    }

    /// The field that is wrong, and why.
    pub fn mistake(&self) -> Option<(&'static str, String)> {
        let is_address = |text: &&String| text.contains('@') && !text.contains([' ', ',', '<', '>']);
        if self.name.trim().is_empty() {
            return Some(("name", "a signer needs a name".into()));
        }
        if let Some(text) = self.emails.iter().find(|text| !is_address(text)) {
            return Some(("emails", format!("`{text}` is not one address, such as pat@example.com")));
        }
        let needs_key = [Role::Decide, Role::Delegate, Role::Deploy].into_iter().find(|role| self.roles.contains(role));
        needs_key.filter(|_| self.key.is_none()).map(|role| ("roles", format!("the role `{role}` needs a key")))
    }

    /// The entry in words, without its key.
    fn described(&self) -> String {
        let emails: String = self.emails.iter().map(|email| format!(" <{email}>")).collect();
        format!("{}{emails} ({})", self.name, list(&self.roles))
    }
}

impl std::fmt::Display for Signer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.fingerprint() {
            Some(key) => write!(f, "{} {key}", self.described()),
            None => write!(f, "{} with no key", self.described()),
        }
    }
}

/// A valid signers file. One signer may have several entries.
#[derive(Debug, Clone, Default)]
pub struct Signers {
    pub list: Vec<Signer>,
    pub schema: Option<String>,
}

impl Signers {
    /// Reads and checks the file. The error has a line for each mistake that was found.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut document = SettingsDocument::parse(PATH, bytes, &SCHEMA, false)?;
        let file: SignersFile = serde_json::from_value(document.value.clone()).unwrap_or_default();
        let mut signers = Self { list: Vec::new(), schema: file.schema };
        for (index, Entry { name, key, emails, roles }) in file.signers.into_iter().enumerate() {
            let mut reject = |field: &str, cause: String| document.reject(&format!("signers.{index}.{field}"), cause);
            let key = match key.as_deref().map(PublicKey::parse).transpose() {
                Ok(key) => key,
                Err(why) => {
                    reject("key", why.to_string());
                    continue;
                }
            };
            let emails = emails.iter().map(|email| email.trim().to_owned()).collect();
            let signer = Signer { name, key, emails, roles: roles.into_iter().collect() };
            if let Some((field, cause)) = signer.mistake() {
                reject(field, cause);
            } else if signers.list.iter().any(|known| known.is_same_entry(&signer)) {
                let field = if signer.key.is_some() { "key" } else { "name" };
                reject(field, format!("this {field} is listed twice; give one entry all its roles"));
            } else {
                signers.list.push(signer);
            }
        }
        match document.mistakes() {
            mistakes if mistakes.is_empty() => Ok(signers),
            mistakes => {
                Err(Error::several(mistakes).next("Correct the file; `release-gate signers add` writes valid entries."))
            }
        }
    }

    /// The text of the file, indented and with a final newline.
    pub fn to_json(&self) -> String {
        let entry = |signer: &Signer| Entry {
            name: signer.name.clone(),
            key: signer.key.as_ref().map(ToString::to_string),
            emails: signer.emails.iter().cloned().collect(),
            roles: signer.roles.iter().copied().collect(),
        };
        let file = SignersFile { schema: self.schema.clone(), signers: self.list.iter().map(entry).collect() };
        serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
    }

    /// The hash of who may do what. Layout and order play no part.
    ///
    /// Records hold it, so a file with no addresses must keep the digest that it had in format 1.
    pub fn digest(&self) -> Digest {
        let roles: BTreeSet<_> =
            self.list.iter().map(|signer| (signer.fingerprint(), &signer.name, &signer.roles)).collect();
        let mut bytes = serde_json::to_vec(&roles).unwrap_or_default();
        let with_addresses = self.list.iter().filter(|signer| !signer.emails.is_empty());
        let addresses: BTreeSet<_> =
            with_addresses.map(|signer| (signer.fingerprint(), &signer.name, &signer.emails)).collect();
        if !addresses.is_empty() {
            bytes.extend(serde_json::to_vec(&addresses).unwrap_or_default());
        }
        Digest::of(bytes)
    }

    /// Every listed key, whatever its roles.
    pub fn keys(&self) -> impl Iterator<Item = &PublicKey> {
        self.list.iter().filter_map(|signer| signer.key.as_ref())
    }

    /// Every listed key, in the form that checks signatures.
    pub fn ring(&self) -> KeyRing {
        self.keys().map(|key| (key.fingerprint.clone(), key.clone())).collect()
    }

    /// The entry that lists this key, whatever its roles.
    pub fn find(&self, fingerprint: &Fingerprint) -> Option<&Signer> {
        self.list.iter().find(|signer| signer.is(fingerprint.into()))
    }

    /// The entry that gives the holder this role.
    pub fn granting<'h>(&self, holder: impl Into<RoleHolder<'h>>, role: Role) -> Option<&Signer> {
        let holder = holder.into();
        self.with_role(role).find(|signer| signer.is(holder))
    }

    /// Whether this file gives the key or name the role.
    pub fn allows<'h>(&self, holder: impl Into<RoleHolder<'h>>, role: Role) -> bool {
        self.granting(holder, role).is_some()
    }

    /// The entries that have the role, in the file's order. One signer may come twice.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Signer> {
        self.list.iter().filter(move |signer| signer.roles.contains(&role))
    }

    /// Each signer who has one of the roles, with a key.
    pub fn names_with_keys(&self, roles: &[Role]) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let able =
            self.list.iter().filter(|each| each.key.is_some() && roles.iter().any(|role| each.roles.contains(role)));
        able.filter(|signer| seen.insert(signer.id())).map(|signer| signer.name.clone()).collect()
    }

    /// The entries that may approve or override.
    pub fn people(&self) -> impl Iterator<Item = &Signer> {
        self.list
            .iter()
            .filter(|signer| signer.roles.contains(&Role::Approve) || signer.roles.contains(&Role::Override))
    }

    /// The addresses in all of one signer's entries.
    pub fn emails_of(&self, name: &str) -> Vec<&String> {
        self.list.iter().filter(|signer| signer.is(RoleHolder::Name(name))).flat_map(|signer| &signer.emails).collect()
    }

    /// A line for each entry that `later` removes or changes, then for each that it adds.
    pub fn changes_to(&self, later: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        for signer in &self.list {
            match later.list.iter().find(|now| now.is_same_entry(signer)) {
                None => changes.push(format!("removed: {signer}")),
                Some(now) if now != signer => changes.push(format!("changed: {signer} is now {}", now.described())),
                Some(_) => {}
            }
        }
        let added = later.list.iter().filter(|signer| !self.list.iter().any(|known| known.is_same_entry(signer)));
        changes.extend(added.map(|signer| format!("added: {signer}")));
        changes
    }
}
