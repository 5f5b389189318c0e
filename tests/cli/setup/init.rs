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
        json!({ "junit": ["reports/unit/*.xml"], "coverage": ["reports/*.info"],
            "findings": ["reports/contract.json"] })
    );
    assert_eq!(
        (&criteria["coverage"]["minLine"], &criteria["coverage"]["changedLines"]["include"]),
        (&json!(75), &json!(["*.py"]))
    );
    assert_eq!(criteria["baseline"].as_object().unwrap().len(), 4);
    assert_eq!(criteria["evidence"]["triggers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["contract"]);
    assert!(scratch.sh("cat .release-gate/*").stdout.lines().count() < 120);
    scratch.run("check").ok().says("Preview");
    scratch.commit();
    scratch.try_git("grep PRIVATE.KEY").fails();
    assert!(scratch.sh("ls -l \"$(git config releaseGate.key)\"").stdout.starts_with("-rw-------"));
    scratch.release("v1");
}

#[test]
fn init_prints_the_command_for_each_missing_report() {
    for (marker, content, command) in [
        ("shop/cart.py", "", "`commands`: python -m pytest --junitxml=reports/junit.xml --cov=. --cov=shop "),
        ("src/other/cart.py", "", " --cov=. --cov=src --cov=src/other "),
        ("package.json", "{\"devDependencies\": {\"vitest\": \"3\"}}", "npx vitest run"),
        ("Cargo.toml", "", "cargo nextest run"),
        ("go.mod", "", "gotestsum"),
        ("pom.xml", "", "mvn clean test"),
        ("build.gradle.kts", "", "./gradlew test --rerun-tasks"),
        ("Shop.slnx", "", "dotnet test"),
        ("composer.json", "", "--coverage-filter=src"),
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

fn initialised(files: &[&str], reports: &[(&str, String)]) -> Scratch {
    let scratch = Scratch::repository();
    scratch.write(".gitignore", "reports/\ntarget/\ncoverage/\n");
    files.iter().for_each(|path| scratch.write(path, "code\n"));
    scratch.commit();
    reports.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.run("init").ok();
    scratch.commit();
    scratch.release("v1");
    scratch
}

#[test]
fn init_s_patterns_take_in_modules_and_reports_that_come_later() {
    for (manifest, seen, later) in [
        ("pom.xml", "target/surefire-reports/TEST-a.xml", "a/b/target/failsafe-reports/TEST-b.xml"),
        ("packages/a/package.json", "packages/a/reports/junit.xml", "packages/b/reports/junit.xml"),
        ("setup.py", "reports/unit.xml", "reports/e2e.xml"),
    ] {
        let scratch = initialised(&[manifest], &[(seen, junit("a"))]);
        scratch.commit();
        scratch.write(later, junit("b"));
        assert_eq!(scratch.decision("--dry-run")["summary"]["tests"]["passed"], 2);
        scratch.write(later, junit("!b"));
        scratch.run("check").exits(1).says("C > b");
    }
}

#[test]
fn init_s_criteria_judge_a_new_source_folder_and_an_old_export() {
    let reports = [
        ("reports/junit.xml", junit("a")),
        ("reports/lcov.info", lcov("src/a.py", "1")),
        ("reports/bugs.csv", "id,severity,status\n1,minor,open\n".to_owned()),
    ];
    let scratch = initialised(&["src/a.py"], &reports);
    let change = |path: &str| {
        scratch.write(path, "new\n");
        scratch.commit();
        reports.iter().for_each(|(path, text)| scratch.write(path, text));
    };
    change("scripts/deploy.py");
    scratch.run("check").ok();
    scratch.set_age("reports/bugs.csv", 2 * 365 * 24);
    scratch.run("check").exits(3).says("(defects-age): not met");
    change("billing/b.py");
    scratch.run("check").exits(1).says("billing/b.py: no coverage record");
}

#[test]
fn under_init_s_criteria_a_failure_that_vanishes_asks_a_person() {
    let scratch = initialised(&["a.txt"], &[("reports/junit.xml", junit("a"))]);
    scratch.commit();
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch.commit();
    scratch.tests("a renamed");
    scratch.run("check").exits(3).says("C > b, which failed in");
}

#[test]
fn run_alone_runs_the_listed_commands_and_a_silent_failure_is_no_go() {
    let scratch = Scratch::repository();
    scratch.write("go.mod", "module m\n");
    scratch.write(".gitignore", "");
    scratch.run("init").ok().says("(needs gotestsum): release-gate run\n");
    scratch.write("passing.txt", junit("a"));
    let write = "cp passing.txt reports/junit.xml; printf 'mode: set\\nm/a.go:1.1,1.9 1 1\\n' > reports/cover.out";
    for (end, code, verdict) in [("true", 0, 0), ("false", 1, 3)] {
        let mut criteria = written(&scratch);
        criteria["commands"][0]["run"] = format!("{write}; {end}").into();
        scratch.criteria(&criteria);
        scratch.commit();
        scratch.run("run").exits(code);
        scratch.run("check --dry-run").exits(verdict);
        assert_eq!(scratch.git("status --porcelain"), "");
    }
    scratch.set("commands", json!([{ "run": "true", "output": "elsewhere.xml" }]));
    scratch.run("run").exits(2).says("would go unseen");
}

#[test]
fn the_commands_run_all_that_the_usual_one_does() {
    for (marker, content, command, is_listed) in [
        ("package.json", r#"{ "scripts": { "test": "vitest --typecheck" } }"#, "npm test", true),
        ("package.json", r#"{ "scripts": { "test": "vitest run" } }"#, "npm test", false),
        ("Cargo.toml", "", "cargo test --doc", true),
    ] {
        let scratch = Scratch::repository();
        scratch.write(marker, content);
        scratch.write("src/lib.rs", "");
        scratch.commit();
        scratch.run("init").ok();
        assert_eq!(written(&scratch)["commands"].to_string().contains(command), is_listed, "{content}");
    }
}

#[test]
fn init_learns_where_the_version_moves_and_only_the_tag_s_own_may() {
    let scratch = Scratch::repository();
    let set = |version: &str, more: &str| {
        scratch.write("src/about.go", format!("const Name = \"shop/{version}\"\n{more}"));
        scratch.commit();
    };
    set("0.9.0", "");
    set("1.0.0", "");
    scratch.git("tag v1.0.0");
    scratch.tests("a");
    scratch.run("init").ok().says("moved the version in src/about.go");
    scratch.commit();
    scratch.tests("a");
    scratch.run("check").ok();
    set("1.1.0", "exit()\n");
    scratch.run("tag v1.1.0").refuses("not-a-bump").says("src/about.go:2 changes more");
    scratch.git("reset --hard HEAD~");
    set("1.1.0", "");
    scratch.run("tag v1.2.0").refuses("not-a-bump").says("not the version of this release");
    scratch.run("tag v1.1.0").ok();
    scratch.run("verify v1.1.0").ok();
}

#[test]
fn init_s_criteria_stop_only_what_is_worth_a_stop() {
    let covered = "1".repeat(200);
    for (path, added, tests, code, words) in [
        ("src/a.py", "0", "a b", 0, "GO"),
        ("src/a.py", "00000000000", "a b", 1, "diff-coverage"),
        ("src/doc.py", "", "a b", 0, "unmeasured-files"),
        ("src/new.py", "", "a b", 1, "src/new.py: no coverage record"),
        ("README", "", &*format!("a b {} -c", many(20)), 0, "new-skips"),
    ] {
        let scratch = Scratch::repository();
        scratch.write("src/a.py", "x = 1\n".repeat(200));
        scratch.write("src/doc.py", "# Words.\n");
        let report = |tests: &str, added: &str| {
            scratch.commit();
            scratch.tests(tests);
            scratch.write("reports/lcov.info", lcov("src/a.py", &format!("{covered}{added}")));
        };
        report("a b", "");
        scratch.run("init").ok();
        report("a b", "");
        scratch.release("v1");
        scratch.sh(&format!("for n in $(seq {}); do echo \"y = $n\" >> {path}; done", added.len().max(1))).ok();
        report(tests, added);
        scratch.run("check").exits(code).says(words);
    }
}
