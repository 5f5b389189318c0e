//! What a user sees, whole. After a change of wording, run `INSTA_UPDATE=always cargo test transcripts`.

use crate::support::*;

/// Runs each line in a shell, and compares all that it printed with `snapshots/NAME.snap`.
#[track_caller]
fn assert_transcript(name: &str, scratch: &Scratch, script: &str) {
    let mut transcript = String::new();
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let output = scratch.sh(line);
        transcript += &format!("$ {line}\n{}[exit {}]\n\n", output.text(), output.code);
    }
    let filters = vec![
        (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", "[time]"),
        (r"\d{4}-\d\d-\d\d", "[day]"),
        (r"\b[0-9a-f]{10,64}\b", "[id]"),
    ];
    insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, transcript);
    });
}

#[test]
fn an_overridden_release() {
    let scratch = Scratch::released();
    scratch.tests("!a b");
    assert_transcript(
        "overridden",
        &scratch,
        "release-gate check
         release-gate tag v2
         release-gate approve --key ../qa.key --reason 'It is fine.'
         release-gate override --key ../qa.key --reason 'The outage is worse.'
         release-gate tag v2
         release-gate verify v2",
    );
}

#[test]
fn a_withdrawn_release() {
    assert_transcript(
        "withdrawn",
        &Scratch::released(),
        "release-gate withdraw v1 --reason 'It corrupts carts.'
         release-gate withdraw v1 --key ../qa.key --reason 'It corrupts carts.'
         release-gate status v1
         release-gate verify --all
         release-gate override v1 --key ../qa.key --reason 'That was another bug.'",
    );
}

#[test]
fn a_go_and_its_report() {
    let script = "release-gate check
                  release-gate tag v2
                  release-gate report v2
                  release-gate verify --all
                  release-gate verify v2 --changes";
    assert_transcript("go", &Scratch::released(), script);
}

#[test]
fn advice_for_each_reader() {
    let scratch = Scratch::repository();
    scratch.commit();
    scratch.git("branch old");
    let scratch = scratch.adopt(&serde_json::json!({
        "inputs": { "junit": ["reports/*.xml"] },
        "tests": { "minPassRate": 100, "maxFlaky": 0 },
        "baseline": { "maxNewFailures": 0, "maxNewSkips": 0, "maxMissingShare": 0 },
    }));
    scratch.release("v1");
    scratch.advance();
    scratch.server();
    scratch.publish();
    let clone = scratch.fresh_clone("author");
    clone.tests("a b");
    assert_transcript(
        "advice",
        &clone,
        "release-gate status v1
         release-gate verify --all
         release-gate check
         release-gate sync --fetch && release-gate check
         echo '<testsuite><testcase' > reports/junit.xml && release-gate check --dry-run
         git sparse-checkout set src && release-gate check
         git sparse-checkout disable && git switch --quiet old && release-gate check",
    );
}

#[test]
fn the_help() {
    assert_transcript("help", &Scratch::folder(), "release-gate --help");
}
