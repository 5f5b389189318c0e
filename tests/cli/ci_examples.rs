//! The shell steps of `examples/ci`, against a bare remote that has the server hook.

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
    // Stand-ins for GitHub's client, and for the wait during which the approver signs.
    let approve = format!("release-gate approve --key {} --reason 'Agreed by all.'", scratch.key("qa"));
    scratch.write("../bin/gh", "#!/bin/sh\necho \"$@\" > ../posted\n");
    scratch.write(
        "../bin/sleep",
        format!("#!/bin/sh\ncd ../work && release-gate sync && {approve} && release-gate sync\n"),
    );
    scratch.sh("chmod +x ../bin/*").ok();
    scratch
}

/// A runner's checkout: no tags, no records, no key and no git identity.
fn runner(scratch: &Scratch, name: &str, options: &str) -> Scratch {
    let runner = scratch.beside(name);
    runner.git(&format!("clone --no-tags {options} file://{}/server.git .", scratch.home.display()));
    runner
}

fn job(runner: &Scratch, file: &str, job: &str, values: &[&str]) -> Output {
    let mut command = runner.command("bash");
    command.args(["-c", r#"PATH=$HOME/bin:$PATH GIT_CONFIG_GLOBAL=/dev/null exec python3 "$@""#, "bash"]);
    Output::of(
        command
            .arg(project_file("tests/scripts/run_ci_job.py"))
            .arg(project_file("examples/ci").join(file))
            .arg(job)
            .args(values),
    )
}

fn assert_released(scratch: &Scratch) {
    scratch.beside("server.git").run("verify v2").ok().says("needs-person, approved");
}

#[test]
#[ignore = "needs Python with PyYAML"]
fn the_github_release_workflow_waits_for_a_sign_off_and_tags() {
    let (scratch, file) = (team(), "github/workflows/release.yml");
    let deciding = runner(&scratch, "deciding", "--depth 1");
    job(&deciding, file, "test", &[]).ok();
    job(&deciding, file, "decide", &[&format!("secrets.RELEASE_GATE_KEY={}", scratch.read(&scratch.key("ci")))])
        .ok()
        .says("NEEDS-PERSON");
    job(
        &runner(&scratch, "tagging", ""),
        file,
        "tag",
        &["inputs.tag=v2", &format!("secrets.RELEASE_GATE_KEY={}", scratch.read(&scratch.key("ci")))],
    )
    .ok()
    .says("NOT RELEASABLE")
    .says("Signed the release record");
    assert_released(&scratch);
    scratch.write("broken", "");
    scratch.commit();
    scratch.git("push origin main");
    let failing = runner(&scratch, "failing", "");
    job(&failing, file, "test", &[]).ok();
    job(&failing, file, "decide", &[&format!("secrets.RELEASE_GATE_KEY={}", scratch.read(&scratch.key("ci")))])
        .exits(1)
        .says("Pushed records");
    job(&failing, file, "tag", &["inputs.tag=v3"]).exits(1);
}

#[test]
#[ignore = "needs Python with PyYAML"]
fn pull_requests_get_a_status_with_no_key() {
    let scratch = team();
    let base = format!("CI_MERGE_REQUEST_DIFF_BASE_SHA={}", scratch.git("rev-parse main"));
    for (branch, code, posted) in [
        ("fine", 0, "state=success -f description=go, coverage 50% (-25.00 points)"),
        ("broken", 1, "state=failure -f description=no-go, 1 blocker"),
    ] {
        scratch.git(&format!("checkout -b {branch} main"));
        scratch.write(branch, "");
        scratch.commit();
        scratch.git(&format!("push origin {branch}"));
        let github = runner(&scratch, &format!("github-{branch}"), &format!("--depth 1 --branch {branch}"));
        job(&github, "github/workflows/pull-request.yml", "preview", &["github.base_ref=main"])
            .exits(code)
            .says("Preview");
        assert!(
            scratch.read("../posted").contains(&format!("-f context=release-gate -f {posted}")),
            "{}",
            scratch.read("../posted")
        );
        let gitlab = runner(&scratch, &format!("gitlab-{branch}"), &format!("--branch {branch}"));
        job(&gitlab, "gitlab-ci.yml", "test", &[]).exits(code);
        job(&gitlab, "gitlab-ci.yml", "preview", &[&base]).exits(code);
    }
}

#[test]
#[ignore = "needs Python with PyYAML"]
fn the_gitlab_pipeline_waits_for_a_sign_off_and_tags() {
    let scratch = team();
    let deciding = runner(&scratch, "deciding", "");
    job(&deciding, "gitlab-ci.yml", "test", &[]).ok();
    job(&deciding, "gitlab-ci.yml", "decide", &[&format!("RELEASE_GATE_KEY={}", scratch.read(&scratch.key("ci")))])
        .exits(3);
    job(&runner(&scratch, "tagging", ""), "gitlab-ci.yml", "tag", &["RELEASE_TAG=v2"]).ok();
    assert_released(&scratch);
}

#[test]
fn the_plain_script_tags_once_there_is_a_sign_off() {
    let scratch = team();
    let runner = runner(&scratch, "runner", "--depth 1");
    runner.run("run --output reports/run.xml -- ./run-tests").ok();
    let release = || {
        Output::of(
            runner
                .command("sh")
                .arg(project_file("examples/ci/release.sh"))
                .arg("v2")
                .env("RELEASE_GATE_KEY", scratch.read(&scratch.key("ci"))),
        )
    };
    release().exits(3);
    runner.sh("../bin/sleep").ok();
    release().ok();
    assert_released(&scratch);
}
