//! `init` and `demo`.

use serde_json::{Value, json};

use crate::support::*;

fn written(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(CRITERIA)).unwrap()
}

#[test]
fn init_finds_reports_and_sources_and_leads_to_a_release() {
    let scratch = Scratch::repository();
    for path in ["src/a.py", "tests/test_a.py", "docs/conf.py"] {
        scratch.write(path, "code\n");
    }
    scratch.write("tests/fixtures/sample.xml", junit("!sample"));
    scratch.commit();
    scratch.write("reports/unit/1.xml", junit("a"));
    scratch.write("reports/unit/2.xml", junit("b"));
    scratch.write("reports/lcov.info", lcov("src/a.py", "1110"));
    scratch.write(
        "reports/clover.xml",
        "<coverage clover='3'><file path='src/a.py'><line num='1' count='1'/></file></coverage>",
    );
    scratch.write("reports/contract.json", json!({ "changes": [], "impact": { "needs_human": false } }).to_string());
    scratch.run("init").ok().says("yours to review").lacks("To write");
    let criteria = written(&scratch);
    assert_eq!(
        criteria["inputs"],
        json!({ "junit": ["reports/unit/*.xml"], "coverage": ["reports/lcov.info"],
            "findings": ["reports/contract.json"] })
    );
    assert_eq!(
        (&criteria["coverage"]["minLine"], &criteria["coverage"]["changedLines"]["include"]),
        (&json!(75), &json!(["src/**/*.py"]))
    );
    assert_eq!(criteria["baseline"].as_object().unwrap().len(), 4);
    assert_eq!(criteria["evidence"]["triggers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["contract"]);
    assert_eq!(
        scratch.read(&format!(".release-gate/{}", criteria["$schema"].as_str().unwrap())),
        scratch.run("schema criteria").stdout
    );
    scratch.run("check").ok().says("Preview");
    scratch.commit();
    scratch.try_git("grep PRIVATE.KEY").fails();
    assert!(scratch.sh("ls -l \"$(git config releaseGate.key)\"").stdout.starts_with("-rw-------"));
    scratch.release("v1");
}

#[test]
fn init_prints_the_command_for_each_missing_report() {
    for (marker, content, command) in [
        ("shop/cart.py", "", "pytest --junitxml=reports/junit.xml --cov=shop "),
        ("package.json", "{\"devDependencies\": {\"vitest\": \"3\"}}", "npx vitest run"),
        ("Cargo.toml", "", "cargo nextest run"),
        ("go.mod", "", "gotestsum"),
        ("pom.xml", "", "mvn test"),
        ("README", "", "release-gate run"),
    ] {
        let scratch = Scratch::repository();
        scratch.write(marker, content);
        scratch.run("init").ok().says(command);
        scratch.commit();
        scratch.run("check").exits(3).says("matches no file");
    }
}

#[test]
fn init_overwrites_nothing() {
    let scratch = Scratch::adopted();
    scratch.run("init").ok().says("Kept .release-gate/criteria.json").says("Kept .release-gate/signers.json");
    assert_eq!(
        (scratch.git("status --porcelain"), scratch.git("config releaseGate.key")),
        (String::new(), scratch.key("ci"))
    );
}

#[test]
fn the_demo_plays_every_scene_whatever_the_user_s_settings() {
    let scratch = Scratch::folder();
    scratch.write("../.gitconfig", "[commit]\ngpgSign = true\n[tag]\ngpgSign = true\n");
    let output = Output::of(scratch.gate("demo kept").env("RELEASE_GATE_KEY", "junk").env("GIT_DIR", "nowhere")).ok();
    let mut rest = output.stdout.as_str();
    for step in
        ["NO-GO", "refused: cannot tag", "NEEDS-PERSON", "Signed", "Tagged", "\nVERIFIED: v1.1.0", "NOT VERIFIED"]
    {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("{step} is missing from\n{}", output.stdout)).1;
    }
    scratch.run("-C kept/shop verify --all").ok();
    scratch.run("demo kept").exits(2).says("is not empty");
}
