//! What `init --ci` writes, and `examples/ci/release.sh` against a guarded remote. `tests/pipelines/` runs the pipelines.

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

const GITHUB: [&str; 2] = [".github/workflows/release-gate.yml", ".github/actions/release-gate-install/action.yml"];

/// A Python service that asks for reviews.
fn service(forge: &str) -> (Scratch, Output) {
    let scratch = Scratch::repository();
    scratch.write("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1.0.0\"\n");
    scratch.write("shop/cart.py", "total = 0\n");
    scratch.commit();
    scratch.run("init").ok();
    scratch.set("environments", json!({ "staging": {}, "production": { "after": ["staging"], "approvals": 1 } }));
    scratch.set("inputs.reviews", json!(["reports/reviews.json"]));
    let said = scratch.run(&format!("init --ci {forge}")).ok();
    (scratch, said)
}

#[test]
fn the_examples_are_what_init_writes_in_200_lines_at_most() {
    for (forge, paths) in [("github", &GITHUB[..]), ("gitlab", &[".gitlab-ci.yml"])] {
        let (scratch, _) = service(forge);
        let mut lines = 0;
        for path in paths {
            let example = project_file("examples/ci").join(path.trim_start_matches('.'));
            if std::env::var_os("UPDATE_DOCS").is_some() {
                std::fs::create_dir_all(example.parent().unwrap()).unwrap();
                std::fs::write(&example, scratch.read(path)).unwrap();
            }
            assert!(
                std::fs::read_to_string(example).unwrap() == scratch.read(path),
                "run `UPDATE_DOCS=1 cargo test examples`"
            );
            lines += scratch.read(path).lines().count();
        }
        assert!(lines <= 200 && scratch.read(paths[0]).contains("python -m pytest"), "{lines} lines");
    }
}

#[test]
fn ci_gets_a_key_that_decides_and_cannot_sign_off_and_nothing_is_overwritten() {
    let scratch = Scratch::released();
    scratch.write(GITHUB[1], "mine\n");
    let root = scratch.git("rev-parse v1^{commit}");
    let said = scratch.run("init --ci github").ok().says("Kept .github/actions").says(&format!("--body {root}")).stdout;
    assert_eq!(scratch.read(GITHUB[1]), "mine\n");
    let key = said.split_whitespace().find(|word| word.ends_with(".ci")).unwrap();
    assert!(std::path::Path::new(key).is_file() && !key.starts_with(scratch.dir.to_str().unwrap()));

    scratch.commit();
    scratch.tests("!a b");
    scratch.sign("approve", "qa").ok().says("now in force");
    scratch.run(&format!("check --key {key}")).exits(1).says("signed by GitHub CI");
    scratch.sh(&format!("release-gate override --key {key} --reason 'It is mine.'")).refuses("lacks-role");
    scratch.run("init --ci github").ok().says("Kept the signer GitHub CI");
    assert_eq!(scratch.git("status --porcelain"), "");
}

#[test]
fn the_printed_commands_run_as_they_are_pasted() {
    for (forge, tool, words) in [("github", "gh", "\"refs/tags/v*\""), ("gitlab", "glab", "name=v*")] {
        let (scratch, said) = service(forge);
        scratch.git("commit --allow-empty --message first");
        scratch.server();
        scratch.git("push --set-upstream origin main");
        let stand_in = format!("{tool}() {{ echo \"$@\"; case \"$*\" in *--input*|*KEY*) cat;; esac; }}\n");
        let commands: Vec<_> = said.stdout.lines().filter_map(|line| line.strip_prefix("  ")).collect();
        let script = commands.join("\n").replace("release-gate run;", "");
        let ran = scratch.sh(&format!("{stand_in}{script}")).ok().says(words).says("gate-ledger");
        ran.says(&scratch.git("rev-parse HEAD"));
        scratch.run("signers list").ok().says(" CI");
        assert!(scratch.git("ls-remote origin").contains("refs/heads/gate-ledger"));
    }
}
