//! `examples/ci/release.sh`, against a bare remote that has the server hook. `tests/pipelines/` has the others.

use serde_json::json;

use crate::support::*;

/// Has v1 on the server, and on main a commit whose lower limit needs a person.
fn team() -> Scratch {
    let criteria = json!({
        "inputs": { "junit": ["reports/*.xml"], "coverage": ["reports/lcov.info"] },
        "tests": { "minPassRate": 100 }, "coverage": { "minLine": 75 }, "baseline": { "maxCoverageDrop": 30 },
    });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("run-tests", "#!/bin/sh\nmkdir -p reports; cp coverage.txt reports/lcov.info; test ! -e broken\n");
    scratch.write("coverage.txt", "covered=3 total=4");
    scratch.sh("chmod +x run-tests").ok();
    scratch.commit();
    scratch.sh("./run-tests; touch reports/*").ok();
    scratch.release("v1");
    scratch.write("coverage.txt", "covered=2 total=4");
    scratch.set("coverage.minLine", json!(50));
    scratch.commit();
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok();
    scratch
}

/// Tests in a runner's checkout, which has no tags, no records and no git name. Then runs the script.
fn release(scratch: &Scratch, runner: &str, key: &str) -> Output {
    let runner = scratch.beside(runner);
    runner.git(&format!("clone --no-tags --depth 1 file://{}/server.git .", scratch.home.display()));
    runner.run("run --output reports/run.xml -- ./run-tests");
    runner.run("pack ../pack").ok();
    runner.write("../build", "the build");
    let mut command = runner.command("sh");
    command.arg(project_file("examples/ci/release.sh")).args(["v2", "--pack", "../pack", "--artifact", "../build"]);
    runner.sh("rm -r reports").ok();
    Output::of(command.env("RELEASE_GATE_KEY", key).env("GIT_CONFIG_GLOBAL", "/dev/null"))
}

#[test]
fn the_plain_script_tags_once_there_is_a_sign_off() {
    for (action, code, outcome) in [("approve", 3, "go, approved"), ("override", 1, "released by override")] {
        let scratch = team();
        if action == "override" {
            scratch.write("broken", "");
            scratch.commit();
            scratch.git("push origin main");
        }
        let key = scratch.key("ci");
        release(&scratch, "first", &key).exits(code).says("Pushed records");
        release(&scratch, "keyless", "").exits(code).lacks("Tagged");
        scratch.run("sync").ok();
        scratch.sign(action, "qa").ok();
        scratch.run("sync").ok();
        release(&scratch, "second", &key).ok().says("Entered it in the ledger");
        scratch.beside("server.git").run("verify v2 --artifact ../build").ok().says(outcome);
    }
}
