//! Feeds arbitrary bytes to the reader that `READER` names.

#![no_main]

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::sync::{Arc, LazyLock};

use libfuzzer_sys::Corpus;
use release_gate::bump::{self, FileKind, ManifestEdit, VersionMove};
use release_gate::criteria::{Criteria, CriteriaFile};
use release_gate::digest::Digest;
use release_gate::evidence::pack::Pack;
use release_gate::gates::{self, Inputs};
use release_gate::ledger::{State, admit};
use release_gate::record::entry::{Body, Entry, SignedBy, Text};
use release_gate::record::note::Note;
use release_gate::record::peek::Peek;
use release_gate::record::public_key::{KeyRing, PublicKey};
use release_gate::record::signers::Signers;
use release_gate::record::{decode, envelope, facts};
use zip::write::SimpleFileOptions;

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
            if let Ok(loaded) = gates::catalog::load(&CriteriaFile { path: String::new(), bytes: bytes.to_vec() }, None)
            {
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
        "ledger" => ledger(bytes),
        "workbook" => workbook(bytes),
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
    bump::first_other_change(old, new, &Vec::from_iter(VersionMove::seen_in(old, new)));
    if let FileKind::Manifest(format) = bump::kind_of(&path) {
        _ = bump::compare_manifests(&[ManifestEdit { path, format, old: old.into(), new: new.into() }], || {
            Ok(Vec::new())
        });
    }
}

/// What the entries of a ledger rest on.
struct Setup {
    signers: Arc<Signers>,
    texts: BTreeMap<Digest, Text>,
    records: Note,
}

/// `SETUP` names a file that holds the signers, the criteria and the lines of a note, with a zero byte between them.
static SETUP: LazyLock<Setup> = LazyLock::new(|| {
    let bytes = std::fs::read(std::env::var("SETUP").expect("SETUP names a file")).expect("SETUP can be read");
    let [signers, criteria, note] = bytes.split(|&byte| byte == 0).collect::<Vec<_>>()[..] else {
        panic!("SETUP has three parts")
    };
    let signers = Arc::new(Signers::parse(signers).expect("the signers are valid"));
    let criteria = gates::catalog::load(&CriteriaFile { path: String::new(), bytes: criteria.to_vec() }, None);
    let texts = [Text::Signers(signers.clone()), Text::Criteria(Arc::new(criteria.expect("the criteria are valid")))];
    let records = Note::open(note, None, &signers.ring());
    Setup { signers, texts: BTreeMap::from(texts.map(|text| (text.digest(), text))), records }
});

/// Each entry's statement, with a zero byte between them.
///
/// No fuzzer gets past a signature, so each entry is offered as signed by each key in turn.
fn ledger(bytes: &[u8]) {
    let Setup { signers, texts, records } = &*SETUP;
    let mut state = State::default();
    for statement in bytes.split(|&byte| byte == 0) {
        let Some(body) = Body::decode(statement).map(Arc::new) else { continue };
        _ = body.event.to_string();
        let (id, records) = (Digest::of(statement), Arc::new(records.only(&body.records)));
        let mut entry = Entry { id, signed_by: SignedBy::Nobody, body, records, texts: texts.clone() };
        for key in signers.ring().into_keys() {
            entry.signed_by = SignedBy::Key(key);
            if let Ok(change) = admit(&state, &entry, &[]) {
                state.apply(change);
            }
        }
    }
}

/// Each file's name and then its text, with a zero byte between them. No fuzzer gets past an archive's checksums.
fn workbook(bytes: &[u8]) {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for file in bytes.split(|&byte| byte == 0).collect::<Vec<_>>().chunks_exact(2) {
        if archive.start_file(String::from_utf8_lossy(file[0]), stored).is_err() || archive.write_all(file[1]).is_err()
        {
            return;
        }
    }
    let Ok(written) = archive.finish() else { return };
    release_gate::kinds::read_in_memory(written.get_ref(), &CRITERIA.for_kinds());
}
