//! Feeds arbitrary bytes to the reader that `READER` names.

#![no_main]

use std::sync::LazyLock;

use release_gate::criteria::{self, Source};
use release_gate::gates::{self, Inputs};
use release_gate::record::signers::Signers;
use release_gate::record::statement::Statement;
use release_gate::record::{envelope, facts, key::PublicKey};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER names a reader"));
static KEY: LazyLock<Option<PublicKey>> = LazyLock::new(|| {
    PublicKey::parse("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINdamAGCsQq31Uv+08lkBzoO4XLz2qYjJa8CGmj3B1Ea")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match READER.as_str() {
        // The format is recognised by content, so the seeds choose the reader.
        "evidence" => _ = release_gate::evidence::is_sound_report(bytes),
        "criteria" => {
            if let Ok(loaded) = criteria::load(&Source { path: String::new(), bytes: bytes.to_vec() }, None) {
                gates::decide(&Inputs { criteria: loaded.criteria, ..Default::default() });
            }
        }
        "signers" => _ = Signers::parse(bytes).map(|signers| signers.digest()),
        "envelope" => {
            _ = envelope::open(bytes, |_| KEY.as_ref());
            // No fuzzer gets past a signature, so the statement is also read on its own.
            _ = serde_json::from_slice::<Statement>(bytes);
        }
        "facts" => _ = facts::decode(bytes).map(|inputs| gates::decide(&inputs)),
        other => panic!("there is no reader called {other}"),
    }
});
