//! Edits the signers file in the working tree.

use std::path::Path;

use crate::actions::settings::read_source;
use crate::criteria::FOLDER;
use crate::error::{Context, Error, Result};
use crate::record::key::Key;
use crate::record::public_key::PublicKey;
use crate::record::signers::{PATH, Role, Signer, Signers};
use crate::words::list;

pub fn read(top: &Path) -> Result<Signers> {
    Signers::parse(
        &read_source(&top.join(PATH), PATH)
            .map_err(|error| error.next("Run `release-gate init`, or `release-gate signers add`."))?
            .bytes,
    )
}

fn write(top: &Path, signers: &Signers, done: String) -> Result<Vec<String>> {
    std::fs::create_dir_all(top.join(FOLDER))
        .and_then(|()| std::fs::write(top.join(PATH), signers.to_json()))
        .context(PATH)?;
    let unfilled = [Role::Decide, Role::Approve].into_iter().filter(|&role| signers.with_role(role).next().is_none());
    let warnings = unfilled.map(|role| {
        format!("Nobody has the role `{role}` now. Add such a key before you release, or later releases will be stuck.")
    });
    Ok([
        done,
        format!(
            "Commit {PATH}. Once trust has started, a change takes effect when a current approver approves a release \
             that holds it."
        ),
    ]
    .into_iter()
    .chain(warnings)
    .collect())
}

/// `key` is a key file, or a public key's text.
pub fn add(top: &Path, name: &str, key: &str, roles: &[Role]) -> Result<Vec<String>> {
    let mut signers = if top.join(PATH).exists() { read(top)? } else { Signers::default() };
    let key = PublicKey::parse(key).map_or_else(|| Key::read(Path::new(key)).map(|key| key.public), Ok)?;
    if let Some(known) = signers.find(&key.fingerprint) {
        return Err(Error::new(format!("this key is already listed, as {}", known.name))
            .next("To change its roles, remove it and add it again."));
    }
    if name.trim().is_empty() {
        return Err(Error::new("a signer needs a name").next("Give the person's name, or `ci`."));
    }
    let signer = Signer { name: name.to_owned(), key, roles: roles.iter().copied().collect() };
    let done = format!("Added {signer}.");
    signers.list.push(signer);
    write(top, &signers, done)
}

/// `who` is a name, which may have several keys, or one key's fingerprint.
pub fn remove(top: &Path, who: &str) -> Result<Vec<String>> {
    let mut signers = read(top)?;
    let removed: Vec<_> =
        signers.list.extract_if(.., |signer| signer.name == who || signer.key.fingerprint.to_string() == who).collect();
    if removed.is_empty() {
        return Err(Error::new(format!("no signer is called {who}"))
            .next(format!("The signers are: {}.", list(signers.list.iter().map(|signer| &signer.name)))));
    }
    write(top, &signers, format!("Removed {}.", list(&removed)))
}
