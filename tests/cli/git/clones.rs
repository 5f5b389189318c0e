//! Shallow, partial, sparse, read-only, SHA-256 and reftable clones, shared hooks, and repositories that git distrusts.

use serde_json::json;

use crate::support::fixtures::synced_clone;
use crate::support::*;

/// A server with v1.0, a bump that is v1.1, and an edit after that.
fn published() -> Scratch {
    let scratch = Scratch::repository();
    scratch.write("VERSION", "1.0");
    let mut criteria = basic_criteria();
    criteria["release"] = json!({ "bump": ["VERSION"] });
    let scratch = scratch.adopt(&criteria);
    scratch.release("v1.0");
    scratch.set("name", json!("Shop"));
    scratch.advance();
    scratch.run("check").ok();
    scratch.write("VERSION", "1.1");
    scratch.commit();
    scratch.run("tag v1.1").ok();
    scratch.write("src/a.py", "edited\n");
    scratch.write("VERSION", "1.2");
    scratch.advance();
    scratch.server().git("config uploadpack.allowFilter true");
    scratch.publish();
    scratch
}

fn cloned(scratch: &Scratch, name: &str, options: &str) -> Scratch {
    let clone = scratch.beside(name);
    clone.git(&format!("clone --no-tags {options} file://{}/server.git .", scratch.home.display()));
    clone.tests("a");
    clone
}

#[test]
fn sync_makes_a_shallow_or_partial_clone_usable_offline() {
    let scratch = published();
    let options = ["--depth=1", "--filter=blob:none", "--filter=tree:0", "--depth=1 --filter=blob:none"];
    let clones: Vec<_> =
        (0..).zip(options).map(|(index, options)| cloned(&scratch, &format!("clone{index}"), options)).collect();
    for command in ["check", "verify --all", "status", "tag v2", "plan"] {
        clones[0].run(command).exits(2).says("shallow clone").says("release-gate sync --fetch");
    }
    clones[3].git("checkout --detach");
    clones.iter().for_each(|clone| drop(clone.run("sync --fetch").ok()));
    scratch.sh("mv ../server.git ../gone.git").ok();
    for clone in &clones {
        clone.run("verify --all").ok().says("2 releases verified");
        clone.check_as("ci").ok().says("since v1.1").says("3 files").says("Recorded");
    }
}

#[test]
fn a_partial_clone_fetches_what_else_it_needs_or_says_why_not() {
    let scratch = published();
    scratch.write("src/a.py", "and again\n");
    scratch.advance();
    scratch.git("push origin main");
    let clone = cloned(&scratch, "clone", "--filter=blob:none");
    scratch.sh("mv ../server.git ../gone.git").ok();
    clone.run("check --since HEAD~").exits(2).says("this partial clone lacks files");
    scratch.sh("mv ../gone.git ../server.git").ok();
    clone.run("check --since HEAD~").ok().says("2 files");
}

#[test]
#[ignore = "needs git 2.47"]
fn a_release_under_the_defaults_of_git_3() {
    let scratch = Scratch::folder();
    scratch.use_git_3_defaults();
    scratch.git("init");
    scratch.write(".gitignore", "reports/\n");
    let scratch = scratch.adopt(&basic_criteria());
    assert_eq!(scratch.git("rev-parse --show-ref-format --show-object-format"), "reftable\nsha256");
    let server = scratch.server();
    server.run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    scratch.try_git("tag v1").refuses("no-decision");
    scratch.run("check").ok();
    scratch.run("tag v1 --push").ok();
    scratch.advance();
    scratch.try_git("push --no-verify origin HEAD:refs/tags/v2").refuses("no-decision");
    server.run("verify --all").ok().says("1 release verified");
    let clone = scratch.fresh_clone("clone");
    clone.run("sync --fetch").ok();
    clone.run("verify v1").ok();
}

#[test]
fn shared_hooks_leave_other_repositories_alone() {
    let scratch = Scratch::released();
    scratch.git(&format!("config --global core.hooksPath {}/hooks", scratch.home.display()));
    scratch.run("hooks install").ok();
    scratch.server().run("hooks install --server").ok();
    scratch.try_git("tag v2").refuses("no-decision");

    let (other, other_server) = (scratch.beside("other"), scratch.beside("other.git"));
    other_server.git("init --bare");
    other.git("init");
    other.commit();
    other.sh("git tag v1; git push ../other.git main v1; git push ../other.git :refs/tags/v1").ok();
    // Nor does it matter to them whether the program is there.
    scratch
        .sh("sed -i \"s|^    program=.*|    program=/bin/false|\" ../hooks/pre-push ../hooks/reference-transaction")
        .ok();
    other.sh("git tag v2; git push ../other.git v2").ok();
    scratch.try_git("tag v2").fails();
}

#[test]
#[ignore = "needs git-lfs"]
fn our_hook_and_that_of_git_lfs_both_run() {
    for installs in
        ["git lfs install; release-gate hooks install", "release-gate hooks install; git lfs install || true"]
    {
        let scratch = Scratch::released();
        let server = scratch.server();
        scratch.publish();
        scratch.sh(&format!("{installs}; git lfs install --skip-repo; git lfs track '*.bin'")).ok();
        scratch.write("large.bin", "large");
        scratch.commit();
        scratch.git("push origin main");
        assert_eq!(server.sh("find lfs/objects -type f -exec cat {} +").ok().stdout, "large");
        scratch.try_git("push origin HEAD:refs/tags/v2").refuses("no-decision");
    }
}

#[test]
#[ignore = "needs root, to give a folder away"]
fn a_repository_that_git_distrusts_gets_that_as_the_cause() {
    let scratch = Scratch::released();
    scratch.sh("chown -R 12345 .").ok();
    scratch.run("verify --all").ok();
    for (command, code) in [("check", 0), ("sync", 2), ("init", 2), ("hooks install", 2)] {
        scratch.run(command).exits(code).says("belongs to another user").says("--add safe.directory");
    }
    let allowed = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", "*")];
    Output::of(scratch.gate("check").envs(allowed)).ok().says("Recorded");
}

#[test]
fn a_sha256_repository_and_a_linked_worktree() {
    let scratch = Scratch::repository_with("--object-format=sha256").adopt(&basic_criteria());
    scratch.release("v1");
    scratch.server().run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    scratch.git("worktree add ../linked");
    let linked = scratch.beside("linked");
    linked.advance();
    linked.try_git("tag v2").fails();
    linked.release("v2");
    linked.publish();
    let clone = scratch.fresh_clone("clone");
    clone.run("sync --fetch").ok();
    clone.run("verify --all").ok().says("2 releases verified");
}

#[test]
#[cfg(unix)]
fn a_read_only_checkout_of_another_user_can_be_audited_and_previewed() {
    use std::os::unix::process::CommandExt;
    let scratch = Scratch::released();
    scratch.sh(&format!("cp {PROGRAM} ../program; chmod -R a+rX ..; chmod -R a-w .git")).ok();
    let run = |arguments: &str| {
        let mut command = scratch.command("../program");
        // Nothing is read-only to root.
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        Output::of(command.args(arguments.split(' ')))
    };
    let [audit, preview, recorded] =
        ["verify --all", "check --dry-run", &format!("check --key {}", scratch.key("ci"))].map(run);
    scratch.sh("chmod -R u+w .git").ok();
    audit.ok();
    preview.ok();
    recorded.exits(2).says("cannot write to the repository").says("--dry-run");
}

#[test]
fn a_sparse_clone() {
    let scratch = Scratch::released();
    scratch.write("src/a.py", "edited\n");
    scratch.write("lib/b.py", "new\n");
    scratch.commit();
    scratch.server();
    scratch.publish();
    let sparse = synced_clone(&scratch, "sparse");
    sparse.git("sparse-checkout set --sparse-index lib .release-gate");
    sparse.tests("a");
    sparse.run("check").ok().says("Recorded").says("3 files");
    sparse.write("lib/b.py", "edited\n");
    sparse.check_as("ci").exits(2).says("lib/b.py");
}
