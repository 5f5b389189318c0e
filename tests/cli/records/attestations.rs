//! Verification summaries, and records as other tools check them.

use serde_json::json;

use crate::support::*;

const ATTEST: &str = "attest --resource pkg:generic/shop@2";

fn with_build() -> Scratch {
    let scratch = Scratch::released();
    scratch.write("../shop.tar.gz", "the build");
    scratch.run("check --artifact ../shop.tar.gz").ok();
    scratch
}

#[test]
fn only_a_releasable_commit_gets_a_summary() {
    let scratch = with_build();
    let summary = statement(&scratch.run(ATTEST).ok().stdout);
    assert_eq!(summary["subject"][0]["digest"]["gitCommit"], scratch.git("rev-parse HEAD"));
    assert_eq!(summary["subject"][1]["digest"]["sha256"], sha256("the build"));
    assert_eq!(summary["predicate"]["policy"]["digest"]["sha256"], sha256(&scratch.read(CRITERIA)));

    scratch.tests("a !b");
    scratch.run("check").exits(1);
    assert_eq!(scratch.run(ATTEST).exits(1).refuses("no-go").stdout, "");
    scratch.sign("override", "qa").ok();
    let summary = statement(&scratch.run(ATTEST).ok().stdout);
    assert_eq!(summary["predicate"]["verifiedLevels"], json!(["RELEASE_GATE_RELEASABLE"]));
    scratch.sign("withdraw v1", "qa").ok();
    scratch.run(&format!("{ATTEST} v1")).exits(1).refuses("withdrawn");
}

#[test]
fn a_summary_that_someone_puts_in_the_note_stops_nothing() {
    let scratch = with_build();
    let summary = scratch.run(ATTEST).ok().stdout;
    scratch.set_note("HEAD", &[scratch.note("HEAD"), vec![summary]].concat());
    scratch.run("status").ok().says("1 line not a record");
}

#[test]
#[ignore = "needs slsa-verifier and OpenSSH"]
fn slsa_verifier_accepts_a_summary_for_its_own_file_alone() {
    let scratch = with_build();
    for (name, kind) in [("ed", "ed25519"), ("p256", "ecdsa")] {
        scratch.sh(&format!("ssh-keygen -q -N '' -t {kind} -f ../{name}")).ok();
        scratch.run(&format!("signers add {name} ../{name}.pub --role decide")).ok();
        scratch.write("../key.pem", scratch.run(&format!("signers list {name} --format pem")).ok().stdout);
        scratch.write("../summary.json", scratch.run(&format!("{ATTEST} --key ../{name}")).ok().stdout);
        let verify = |content: &str, level: &str| {
            scratch.sh(&format!(
                "slsa-verifier verify-vsa --attestation-path ../summary.json --public-key-path ../key.pem \
                 --subject-digest sha256:{} --resource-uri pkg:generic/shop@2 \
                 --verifier-id urn:release-gate:verifier --verified-level RELEASE_GATE_{level}",
                sha256(content)
            ))
        };
        verify("the build", "GO").ok().says("PASSED");
        verify("another file", "GO").fails().says("expected digest not found");
        verify("the build", "APPROVED").fails().says("RELEASE_GATE_APPROVED");
    }
}

#[test]
#[ignore = "needs cosign and OpenSSH"]
fn the_manual_s_cosign_commands_work_for_every_key_with_a_pem_form() {
    let manual = std::fs::read_to_string(project_file("docs/auditing.md")).unwrap();
    let block = manual.split("```").find(|block| block.contains("cosign verify")).unwrap();
    let commands = block.strip_prefix("sh\n").unwrap();
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let scratch = Scratch::repository();
        scratch.sh(&format!("ssh-keygen -q -N '' -t {kind} -f ../ci.key")).ok();
        let scratch = scratch.adopt(&basic_criteria());
        scratch.release("v2.4.0");
        scratch.sh(commands).ok().says("Verified OK");
        scratch.sh(&commands.replace("list ci", "list qa")).fails().lacks("Verified OK");
    }
}
