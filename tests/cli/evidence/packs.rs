//! `pack`, and `check --pack`.

use serde_json::{Value, json};

use crate::support::*;

/// Packs the tests of each job into `../packs/JOB`, and leaves no report behind.
fn packed(criteria: &Value, jobs: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::repository().adopt(criteria);
    pack_jobs(&scratch, jobs);
    scratch
}

fn pack_jobs(scratch: &Scratch, jobs: &[(&str, &str)]) {
    for (job, tests) in jobs {
        scratch.tests(tests);
        scratch.run(&format!("pack ../packs/{job}")).ok().says(&format!("of the job {job}"));
    }
    scratch.remove("reports/junit.xml");
}

#[test]
fn packs_travel_with_new_file_times_and_replay_from_the_originals() {
    let scratch = packed(&basic_criteria(), &[("linux", "a b"), ("mac", "a b")]);
    let manifest: Value = serde_json::from_str(&scratch.read("../packs/mac/release-gate-pack.json")).unwrap();
    assert_eq!(manifest["tree"], scratch.git("rev-parse HEAD^{tree}"));
    assert_eq!(manifest["files"][0]["sha256"], sha256(&junit("a b")));
    scratch.git("commit --amend --message reworded");
    scratch.set_age("../packs/mac/reports/junit.xml", 100);
    for packs in ["--pack ../packs/linux --pack ../packs/mac", "--pack ../packs --pack ../packs/mac"] {
        scratch.run(&format!("check --keep-evidence {packs}")).ok().says("4 passed");
    }
    scratch.run("tag v1").ok();
    scratch.run("verify v1").ok().says("original");
    scratch.run("verify v1 --evidence ../packs").ok().says("original");
}

#[test]
fn another_tree_is_stale_whatever_the_times_say() {
    let scratch = packed(&basic_criteria(), &[("linux", "a")]);
    scratch.write("src/a.py", "other\n");
    scratch.run("check --pack ../packs").exits(3).says("src/a.py changed after that");
    scratch.commit();
    scratch.sh("touch ../packs/linux/reports/junit.xml").ok();
    scratch.run("check --pack ../packs").exits(3).says("packed from other code");
    scratch.run("check --junit ../packs/linux").exits(3).says("packed from other code");
}

#[test]
fn an_altered_or_lost_file_is_a_problem() {
    let scratch = packed(&basic_criteria(), &[("linux", "!a"), ("mac", "a")]);
    scratch.write("../packs/linux/reports/junit.xml", junit("a"));
    scratch.run("check --pack ../packs --keep-evidence").exits(3).says("linux/reports/junit.xml: it was altered");
    scratch.sign("approve", "qa").ok();
    scratch.run("verify HEAD").ok().says("original");
    scratch.remove("../packs/linux/reports/junit.xml");
    scratch.run("check --pack ../packs").exits(3).says("altered or lost");
    scratch.write("../packs/linux/release-gate-pack.json", "{\n\"format\": 1,");
    scratch.run("check --pack ../packs").exits(2).says("release-gate-pack.json:2: not the manifest");
    scratch.run("check --pack src").exits(2).says("there is no release-gate-pack.json");
}

#[test]
fn a_manifest_cannot_lead_out_of_its_pack() {
    let scratch = packed(&basic_criteria(), &[("linux", "a")]);
    let path = "../packs/linux/release-gate-pack.json";
    scratch.write(path, scratch.read(path).replace("\"file\": \"", "\"file\": \"../"));
    scratch.run("check --pack ../packs").exits(2).says("outside the pack");
}

#[test]
fn every_listed_job_must_have_its_pack() {
    let mut criteria = basic_criteria();
    criteria["inputs"]["packs"] = json!(["linux", "mac-*"]);
    let scratch = packed(&criteria, &[("linux", "a")]);
    scratch
        .run("check --pack ../packs")
        .exits(3)
        .says("the job mac-* has no pack")
        .says("So also open  Tests passing (pass-rate)");
    pack_jobs(&scratch, &[("mac-14", "a")]);
    scratch.run("check --pack ../packs").ok();
}

#[test]
fn a_failure_is_shown_and_accepted_by_job() {
    let mut criteria = basic_criteria();
    criteria["tests"]["repeatsAreRetries"] = json!(true);
    criteria["baseline"] = json!({ "noVanishedFailures": true });
    criteria["tests"]["accepted"] = json!([{ "test": "C > b", "job": "windows", "ticket": "T-1", "reason": "Paths" }]);
    let scratch = packed(&criteria, &[("linux", "a !b"), ("windows", "a b")]);
    scratch.run("check --dry-run --pack ../packs").exits(1).says("- C > b (job linux)");
    pack_jobs(&scratch, &[("linux", "a b"), ("windows", "a !b")]);
    scratch.run("check --pack ../packs").ok().says("C > b in job windows (T-1: Paths): C > b (job windows)");
    scratch.advance();
    pack_jobs(&scratch, &[("linux", "a b"), ("windows", "a -b")]);
    scratch.run("check --pack ../packs").ok();
}

#[test]
fn pack_refuses_modified_files_and_marks_what_check_would_refuse() {
    let scratch = Scratch::adopted();
    scratch.run("pack ../pack").ok();
    scratch.write("src/a.py", "edited\n");
    scratch.run("pack ../pack").exits(2).says("tracked files are modified: src/a.py");
    scratch.run("check --pack ../pack").exits(2).says("there is no release-gate-pack.json");
    scratch.commit();
    scratch.set_age("reports/junit.xml", 1);
    scratch.run("pack ../pack --name unit").exits(3).says("Stale: reports/junit.xml");
    scratch.remove("reports/junit.xml");
    scratch.run("check --pack ../pack").exits(3).says("1 stale report");
    scratch.run("pack ../pack").exits(2).says("no report to pack");
    scratch.tests("a");
    scratch.write("reports/e2e/junit.xml", junit("!b"));
    scratch.run("pack ../pack").exits(3).says("Left out: reports/e2e/junit.xml");
    scratch.sh("rm -r reports").ok();
    scratch.run("check --pack ../pack").exits(3).says("reports/e2e/junit.xml (job pack) shows a failure");
}

#[test]
fn pack_needs_no_history_and_hides_no_file() {
    let criteria = json!({
        "inputs": { "junit": ["**/*.xml"], "findings": [".scans", "../outside/*.sarif"] },
        "tests": { "minPassRate": 100 }, "findings": { "max": { "warning": 2 } },
        "evidence": { "required": ["reports/sign-off.txt"] },
    });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.advance();
    scratch.remove("reports/junit.xml");
    let url = format!("file://{}", scratch.dir.display());
    let job = scratch.beside("job");
    job.git(&format!("clone --depth 1 {url} ."));
    job.tests("a b");
    let scan = json!({ "runs": [{ "results": [{ "ruleId": "r" }] }] }).to_string();
    for path in [".scans/a.sarif", "../outside/b.sarif", "reports/sign-off.txt"] {
        job.write(path, &scan);
    }
    for name in ["one", "two", "two"] {
        job.run(&format!("pack packs/{name}")).ok().says("Packed 4 files");
    }
    assert_eq!(job.sh("find packs -name '.*'").ok().stdout, "");
    job.sh("mv packs ../work; rm -r ../outside").ok();
    scratch.run("check --pack packs").ok().says("4 passed").says("2 warnings");
    scratch.tests("a b");
    scratch.run("check --pack packs").ok().says("4 passed");
}
