//! Feeds arbitrary bytes to the reader that `READER` names.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use release_gate::bump::{self, Edit, FileKind};
use release_gate::criteria::{Criteria, Source};
use release_gate::evidence::pack::Pack;
use release_gate::gates::{self, Inputs};
use release_gate::record::entry::Body;
use release_gate::record::peek::Peek;
use release_gate::record::public_key::{KeyRing, PublicKey};
use release_gate::record::signers::Signers;
use release_gate::record::{decode, envelope, facts};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER names a reader"));
static CRITERIA: LazyLock<Criteria> = LazyLock::new(|| {
    let mut criteria = Criteria::default();
    criteria.findings.max_new.error = Some(0);
    criteria
});
static RING: LazyLock<KeyRing> = LazyLock::new(|| {
    let key = PublicKey::parse("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINdamAGCsQq31Uv+08lkBzoO4XLz2qYjJa8CGmj3B1Ea");
    key.into_iter().map(|key| (key.fingerprint.clone(), key)).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    match READER.as_str() {
        "criteria" => {
            if let Ok(loaded) = gates::catalog::load(&Source { path: String::new(), bytes: bytes.to_vec() }, None) {
                gates::decide(&Inputs { criteria: loaded.criteria, ..Default::default() });
            }
        }
        "signers" => _ = Signers::parse(bytes).map(|signers| signers.digest()),
        "envelope" => {
            _ = envelope::open(bytes, &RING);
            _ = Peek::at(bytes);
            // No fuzzer gets past a signature, so the statement is also read on its own.
            _ = decode::decode(bytes);
        }
        "entry" => _ = Body::decode(bytes).map(|body| body.event.to_string()),
        "manifest" => _ = Pack::from_manifest("pack".as_ref(), bytes),
        "bump" => bump(bytes),
        "facts" => _ = facts::decode(bytes).map(|inputs| gates::decide(&inputs)),
        format => return report(format, bytes),
    }
    Corpus::Keep
});

/// A format is recognised by its content, so an input that is no longer taken for it is not kept.
fn report(format: &str, bytes: &[u8]) -> Corpus {
    let read_as = release_gate::kinds::read_in_memory(bytes, &CRITERIA.for_kinds()).format;
    if read_as == Some(format) { Corpus::Keep } else { Corpus::Reject }
}

/// The file's name, its old text and its new one, with a zero byte between them.
fn bump(bytes: &[u8]) {
    let [name, old, new] = bytes.split(|&byte| byte == 0).collect::<Vec<_>>()[..] else { return };
    let path = String::from_utf8_lossy(name).into_owned();
    if let FileKind::Manifest(format) = bump::kind_of(&path) {
        _ = bump::compare_manifests(&[Edit { path, format, old: old.into(), new: new.into() }], || Ok(Vec::new()));
    }
}
