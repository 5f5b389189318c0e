//! Our output, judged by programs that are not ours.

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs OpenSSL"]
fn openssl_verifies_a_record() {
    let scratch = Scratch::released();
    let envelope: Value = serde_json::from_str(&scratch.note("v1^{commit}")[0]).unwrap();
    let (payload, kind) = (decode(&envelope["payload"]), envelope["payloadType"].as_str().unwrap());
    let signed = [format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len()).as_bytes(), &payload].concat();
    let blob = decode(&json!(scratch.read("../ci.key.pub").split_whitespace().nth(1)));
    scratch.write("key.der", [b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00", &blob[blob.len() - 32..]].concat());
    scratch.write("signature", decode(&envelope["signatures"][0]["sig"]));
    let verify = "openssl pkeyutl -verify -pubin -keyform DER -inkey key.der -rawin -in signed -sigfile signature";
    scratch.write("signed", &signed);
    scratch.sh(verify).ok();
    scratch.write("signed", [&signed[..], b" "].concat());
    scratch.sh(verify).fails();
    let subject = &serde_json::from_slice::<Value>(&payload).unwrap()["subject"][0]["digest"];
    assert_eq!(subject["gitCommit"], scratch.git("rev-parse v1^{commit}"));
    assert_eq!(subject["sha256"], scratch.sh("git cat-file commit v1 | openssl dgst -sha256 -r").stdout[..64]);
}

#[test]
#[ignore = "needs Python with mcp"]
fn the_official_mcp_client_gets_previews_and_nothing_more() {
    let scratch = Scratch::released();
    scratch.tests("!a");
    scratch.write("../outside/a.xml", junit("a"));
    let refs = scratch.git("for-each-ref");
    Output::of(scratch.command("python3").arg(project_file("tests/scripts/mcp_client.py"))).ok();
    assert_eq!(scratch.git("for-each-ref"), refs);
}

#[test]
#[ignore = "needs Python with jsonschema"]
fn real_files_match_the_schemas() {
    let scratch = Scratch::released();
    scratch.tests("!a");
    scratch.write("../report.json", scratch.run("check --format json").stdout);
    let validate = |schema: &str, file: &str| {
        scratch.sh(&format!("python3 -m jsonschema -i {file} <(release-gate schema {schema})"))
    };
    for (schema, file) in
        [("criteria", CRITERIA), ("signers", ".release-gate/signers.json"), ("report", "../report.json")]
    {
        validate(schema, file).ok();
    }
    scratch.set("tests.minPasRate", json!(1));
    validate("criteria", CRITERIA).fails().says("minPasRate");
}
