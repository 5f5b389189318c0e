//! Lists and edits the signers file in the working tree.

use std::path::Path;

use crate::criteria::CriteriaFile;
use crate::criteria::FOLDER;
use crate::error::{Context, Error, Result};
use crate::record::key::Key;
use crate::record::public_key::{PublicKey, Unusable};
use crate::record::signers::{PATH, Role, Signer, SignerId, Signers};
use crate::words::list;

/// The working tree's signers. It fails if the file is absent or has mistakes.
pub fn read(top: &Path) -> Result<Signers> {
    Signers::parse(
        &CriteriaFile::read(&top.join(PATH), PATH)
            .map_err(|error| error.next("Run `release-gate init`, or `release-gate signers add`."))?
            .bytes,
    )
}

fn write(top: &Path, signers: &Signers, done: String) -> Result<Vec<String>> {
    std::fs::create_dir_all(top.join(FOLDER))
        .and_then(|()| std::fs::write(top.join(PATH), signers.to_json()))
        .context(PATH)?;
    let unfilled = [Role::Decide, Role::Approve].into_iter().filter(|&role| signers.with_role(role).next().is_none());
    let warnings = unfilled.map(|role| format!("Nobody has the role `{role}` now. Add such a key before you commit."));
    Ok([
        done,
        format!(
            "Commit {PATH}. Once trust has started, the change takes effect when today's approvers run \
             `release-gate approve` on that commit. It needs no tests and no release."
        ),
    ]
    .into_iter()
    .chain(warnings)
    .collect())
}

/// Adds a signer to the file. `key` is a key file, or a public key's text. Returns what was done, a line each.
pub fn add(top: &Path, name: &str, key: Option<&str>, emails: &[String], roles: &[Role]) -> Result<Vec<String>> {
    let mut signers = if top.join(PATH).exists() { read(top)? } else { Signers::default() };
    let signer = Signer {
        name: name.to_owned(),
        key: key.map(public_key).transpose()?,
        emails: emails.iter().map(|email| email.trim().to_owned()).collect(),
        roles: roles.iter().copied().collect(),
    };
    if let Some((_, cause)) = signer.mistake() {
        return Err(Error::new(cause).next("See `release-gate signers add --help`."));
    }
    if signer.key.is_none() && PublicKey::parse(name).is_ok() {
        return Err(Error::new("a key stands where the signer's name belongs").next("Give the name, then the key."));
    }
    if let Some(known) = signers.list.iter().find(|known| known.is_same_entry(&signer)) {
        let what = if signer.key.is_some() { "key" } else { "name" };
        return Err(Error::new(format!("this {what} is already listed, as {}", known.name))
            .next(format!("To change its roles or addresses, edit {PATH}.")));
    }
    let mut done = format!("Added {signer}.");
    if signer.key.is_none() {
        done += " Only a delegate can sign for this entry.";
    }
    signers.list.push(signer);
    write(top, &signers, done)
}

fn public_key(given: &str) -> Result<PublicKey> {
    match PublicKey::parse(given) {
        Ok(key) => Ok(key),
        Err(Unusable::NotOpenSsh) => Ok(Key::read(Path::new(given))?.public),
        Err(why) => Err(Error::new(format!("this is {why}")).next("Make a key with `ssh-keygen -t ed25519`.")),
    }
}

/// Removes a signer from the file. `who` is a name, or one key's fingerprint. Returns what was done, a line each.
pub fn remove(top: &Path, who: &str) -> Result<Vec<String>> {
    let mut signers = read(top)?;
    let removed = take(&mut signers, who)?;
    write(top, &signers, format!("Removed {}.", list(&removed)))
}

/// Takes out of the list the entries that `who` means: all those of a name, or the one with a key's fingerprint.
pub fn take(signers: &mut Signers, who: &str) -> Result<Vec<Signer>> {
    let is_meant = |signer: &mut Signer| {
        signer.id() == SignerId::of(who) || signer.fingerprint().is_some_and(|key| key.to_string() == who)
    };
    let taken: Vec<_> = signers.list.extract_if(.., is_meant).collect();
    if taken.is_empty() {
        return Err(Error::new(format!("no signer is called {who}"))
            .next(format!("The signers are: {}.", list(signers.list.iter().map(|signer| &signer.name)))));
    }
    Ok(taken)
}
