//! The output for a large release stays within the limit of each reader.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn large_releases_stay_within_each_reader_s_limit() {
    let scratch = Scratch::repository();
    let ids = || (0..2000).map(|number| format!("REQ-{number}"));
    scratch.write("list.csv", format!("ID\n{}", ids().map(|id| id + "\n").collect::<String>()));
    let inputs = json!({ "junit": ["reports/*.xml"], "requirements": ["list.csv"] });
    let scratch = scratch.adopt(&json!({ "inputs": inputs, "requirements": { "minVerified": 100 } }));
    for version in 1..=8 {
        scratch.advance();
        scratch.tests(
            &ids().map(|id| format!("{id}_{} {id}_b_{version}_of_many_more ", "long".repeat(20))).collect::<String>(),
        );
        scratch.release(&format!("v{version}"));
    }
    assert!(scratch.run("log --format html").ok().says("release-gate report TAG").stdout.len() < 5_000_000);
    assert!(scratch.run("verify v8").ok().says("2000 verified").stdout.lines().count() < 100);
    scratch.run("verify v8 --explain").ok().says("REQ-1999_b_8");
    scratch.run("report v8").ok().says("REQ-1999_b_8");
    assert!(scratch.run("report v8 --format markdown").ok().says("`--format text` has all").stdout.len() < 65_000);

    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let mut lines = vec![
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
    ];
    let call = |(id, name)| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": name, "arguments": {} } });
    lines.extend([(1, "verify_release"), (2, "report_release")].map(call));
    scratch.write("../calls", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let talk = "coproc release-gate mcp; cat ../calls >&${COPROC[1]}; head --lines=3 <&${COPROC[0]}";
    for answer in scratch.sh(talk).ok().stdout.lines().skip(1) {
        let text = serde_json::from_str::<Value>(answer).unwrap()["result"]["content"][0]["text"].take();
        let data: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
        assert!(answer.len() < 100_000 && data["shortened"].as_str().unwrap().contains("--format json"));
    }
}
