//! Forged, unknown and junk records neither give a release nor hide an honest record.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn junk_in_a_note_is_reported_and_the_honest_release_verifies() {
    let scratch = Scratch::released();
    scratch.release("v2");
    let honest = scratch.note("HEAD").remove(0);
    let untrusted = scratch.forge(&honest, "eve", |record| record["predicate"]["verdict"] = json!("no-go"));
    let mut lines =
        vec!["x".repeat(2 << 20), "{".repeat(100_000), honest.replace("\"payload\":\"", "\"payload\":\"AAAA"), honest];
    lines.extend((0..5000).map(|index| format!("junk {index}")).chain(vec![untrusted; 100]));
    scratch.set_note("HEAD", &lines);
    scratch
        .run("verify v2")
        .ok()
        .says("5002 lines not a record")
        .says("100 lines not signed by a trusted key")
        .says("1 line changed");
    scratch.advance();
    scratch.release("v3");
}

#[test]
fn a_made_up_version_skips_no_replay() {
    let edits: [(&str, Value); 4] = [
        ("rulesVersion", json!(99)),
        ("rulesVersion", json!(0)),
        ("rules", json!({ "pass-rate": 99 })),
        ("rules", json!({ "pass-rate": 0 })),
    ];
    for (field, value) in edits {
        let (scratch, _server) = crate::support::fixtures::guarded();
        scratch.tests("!a b");
        scratch.run("check").exits(1);
        let forged = scratch.forge(&scratch.note("HEAD")[0], "ci", |record| {
            claim_go(record);
            record["predicate"][field] = value;
        });
        scratch.set_note("HEAD", &[forged]);
        scratch.cannot_release("v2", "needs-upgrade");
        scratch.run("verify").exits(2).says("Upgrade release-gate");
        scratch.git("tag v2");
        scratch.try_git(&format!("push origin v2 {NOTES} {FACTS}")).refuses("needs-upgrade");
    }
}

#[test]
fn a_record_of_an_unknown_kind_stops_a_release_only_if_a_trusted_key_signed_it() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    let go = scratch.note("HEAD").remove(0);
    let unknown =
        |signer| scratch.forge(&go, signer, |record| record["predicateType"] = json!("urn:release-gate:veto:v1"));
    scratch.set_note("HEAD", &[go.clone(), unknown("eve")]);
    scratch.run("status").ok();
    scratch.set_note("HEAD", &[go.clone(), unknown("qa")]);
    scratch.cannot_release("v2", "needs-upgrade");
}

#[test]
fn a_second_signature_hides_no_record() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    let [go, no_go] = scratch.note("HEAD").try_into().unwrap();
    let by_eve: Value = serde_json::from_str(&scratch.forge(&no_go, "eve", |_| ())).unwrap();
    let own_key = serde_json::from_str::<Value>(&no_go).unwrap()["signatures"][0]["keyid"].clone();
    for extra in [by_eve["signatures"][0].clone(), json!({ "keyid": own_key, "sig": "AAAA" }), json!({})] {
        let mut envelope: Value = serde_json::from_str(&no_go).unwrap();
        envelope["signatures"].as_array_mut().unwrap().insert(0, extra);
        scratch.set_note("HEAD", &[go.clone(), envelope.to_string()]);
        scratch.cannot_release("v2", "no-go");
    }
}

#[test]
fn a_copy_of_a_folder_hides_no_note_and_no_loss_of_facts() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok();
    let add_copies = |name: &str| {
        let copies = r#"{ print; for (i = 0; i < 2; i++) print $1, $2, $3 "\t" (i ? "ff" : "00") }"#;
        let tree = format!("git ls-tree {name} | awk '{copies}' | sort -k4 -u | git mktree");
        format!("git commit-tree -p {name} -m 'release-gate: copy' $({tree})")
    };
    scratch.sh(&format!("git update-ref {NOTES} $({})", add_copies(NOTES))).ok();
    scratch.run("verify v1").ok();
    let copied = scratch.sh(&add_copies(FACTS)).ok().stdout;
    scratch.git(&format!("push origin {}:{FACTS}", copied.trim()));
    let emptied = scratch.sh(&format!("git commit-tree -p {} -m gone $(git mktree)", copied.trim())).ok().stdout;
    scratch.try_git(&format!("push origin {}:{FACTS}", emptied.trim())).refuses("drops-records");
}

#[test]
fn a_no_go_counts_at_whatever_depth_its_note_lies() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    let [go, no_go] = scratch.note("HEAD").try_into().unwrap();
    let id = scratch.git("rev-parse HEAD");
    let split_at = |cuts: &[usize]| {
        let mut path = id.clone();
        cuts.iter().rev().for_each(|&cut| path.insert(cut, '/'));
        path
    };
    let file_no_go_at = |path: &str| {
        let files =
            format!("M 644 inline {}\ndata <<E\n{go}\nE\nM 644 inline {path}\ndata <<E\n{no_go}\nE\n", split_at(&[2]));
        let header =
            format!("commit {NOTES}\ncommitter A <a@example.com> 0 +0000\ndata 0\nfrom {NOTES}^0\ndeleteall\n");
        scratch.write("../stream", header + &files);
        scratch.sh("git fast-import --quiet < ../stream").ok();
    };
    for cuts in [&[][..], &[2, 4], &[1, 2], &[3]] {
        file_no_go_at(&split_at(cuts));
        scratch.run("status").refuses("no-go");
    }
    file_no_go_at("no-note");
    scratch.run("status").ok();
}
