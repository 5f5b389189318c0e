//! Each fault ends in the right verdict or a clear error, with earlier records whole.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use serde_json::json;

use crate::support::*;
use crate::sync::{records, synced_clone};

#[test]
#[cfg(unix)]
#[ignore = "slow"]
fn two_hundred_runs_killed_at_random_points() {
    use rustix::process::{Pid, Signal, kill_process_group};
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "pass-rate": "needs-person" });
    let scratch = Scratch::released_under(&criteria);
    let server = scratch.server();
    // The server is another machine, which our death does not kill.
    scratch.write("../receive", "#!/bin/bash\nset -m\ngit receive-pack \"$@\" <&0 &\nwait $!\n");
    scratch.sh("chmod +x ../receive; git config remote.origin.receivepack ../receive").ok();
    let mut random = fastrand::Rng::with_seed(2);
    let (mut spans, mut killed) = ([std::time::Duration::ZERO; 4], 0);
    for round in 0..50 {
        scratch.advance();
        scratch.tests("!a");
        let approve = format!("approve --key {} --reason=All\u{a0}agreed.", scratch.key("qa"));
        for (step, (arguments, code)) in
            [("check", 3), (&*approve, 0), (&format!("tag v2.{round}"), 0), ("sync", 0)].into_iter().enumerate()
        {
            let command = || {
                let mut command = scratch.command(PROGRAM);
                command.args(arguments.split(' '));
                command
            };
            let mut doomed = command();
            let mut child = std::os::unix::process::CommandExt::process_group(
                doomed.stdout(Stdio::null()).stderr(Stdio::null()),
                0,
            )
            .spawn()
            .unwrap();
            std::thread::sleep(spans[step].mul_f64(random.f64()));
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            killed += usize::from(child.wait().unwrap().code().is_none());
            let is_tagged = step == 2 && !scratch.git("tag --points-at HEAD").is_empty();
            let started = Instant::now();
            Output::of(&mut command()).exits(if is_tagged { 1 } else { code });
            // Waiting out a dead process's lock says nothing of how long the work takes.
            spans[step] = started.elapsed().min(spans[step] * 2 + std::time::Duration::from_millis(20));
        }
    }
    assert!(killed >= 4, "only {killed} runs were cut short");
    scratch.publish();
    for repository in [&scratch, &server] {
        repository.git("fsck --strict --no-dangling");
        repository.run("verify --all").ok().says("51 releases verified");
    }
}

#[test]
fn a_lock_is_cleared_only_if_it_is_ours_and_dead() {
    let scratch = Scratch::released();
    let (lock, held) = (format!(".git/{NOTES}.lock"), scratch.git("rev-parse HEAD"));
    scratch.write(&lock, &held);
    scratch.set_age(&lock, 1);
    scratch.run("check").exits(2).says("another program has locked").says(&lock);
    assert_eq!(scratch.read(&lock), held);

    // What a run leaves behind when it is killed while it moves the ref.
    let claim = format!(".git/release-gate/moving-{}", &sha256(NOTES)[..12]);
    scratch.write(&claim, &held);
    scratch.set_age(&claim, 2);
    scratch.release("v2");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit_2() {
    let scratch = Scratch::released();
    for arguments in ["check", "verify v1", "log"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Output::of(scratch.gate(arguments).stdout(writer)).exits(2).stderr, "");
    }
}

#[test]
fn writes_that_fail_harm_nothing() {
    let scratch = Scratch::released();
    scratch.tests(&many(5000));
    // To a program, a limit on the size of files looks like a disk that fills up part-way.
    for blocks in [0, 1, 4] {
        scratch
            .sh(&format!("trap '' XFSZ; ulimit -f {blocks}; release-gate check"))
            .exits(2)
            .says("cannot write to the repository")
            .says("free space");
    }
    scratch.git("fsck --strict");
    scratch.run("verify v1").ok();
    scratch.release("v2");
}

#[test]
#[ignore = "needs unshare"]
fn a_disk_that_fills_up_at_any_step_harms_nothing() {
    let scratch = Scratch::released();
    scratch.server();
    scratch.publish();
    scratch.advance();
    let script = r#"
        mount -t tmpfs -o size=4m none ../small
        for pages in $(seq 0 2 44); do
            rm -rf ../small/work; cp -a . ../small/work; rm -rf ../own.git; cp -a ../server.git ../own.git
            (
                server=$PWD/../own.git; cd ../small/work; git remote set-url origin "$server"; touch reports/*
                cat /dev/zero > ../filler 2>/dev/null || truncate -s -$((pages * 4096)) ../filler
                code=0; { release-gate check && release-gate tag v2 && release-gate sync; } > /dev/null || code=$?
                echo "with $pages pages free: exit $code"
                rm ../filler
                git rev-parse --quiet --verify v2 || { release-gate check; release-gate tag v2; }
                release-gate sync; git push --quiet origin main v2; git fsck --no-dangling
                release-gate -C "$server" verify --all | grep '2 releases verified'
            ) | grep 'pages free\|releases verified'
        done"#;
    scratch.beside("small");
    let in_namespace = ["--map-root-user", "--mount", "bash", "-eo", "pipefail", "-c", script];
    let output = Output::of(scratch.command("unshare").args(in_namespace)).ok();
    let output = output.says("with 0 pages free: exit 2").says("free space").says("with 44 pages free: exit 0");
    output.lacks("exit 1").lacks("panicked");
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
fn gc_and_pack_refs_alongside_lose_no_record() {
    let scratch = Scratch::released();
    let is_done = AtomicBool::new(false);
    let (outputs, tagged) = std::thread::scope(|scope| {
        for command in ["pack-refs --all", "gc --quiet"] {
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    scratch.try_git(command);
                }
            });
        }
        let record = |writer: usize| {
            let scratch = &scratch;
            let record_one = move |round| {
                scratch.write(&format!("../build-{writer}"), format!("{writer} {round}"));
                scratch.run(&format!("check --artifact ../build-{writer}"))
            };
            scope.spawn(move || (0..10).map(record_one).collect::<Vec<_>>())
        };
        let outputs = [0, 1, 2].map(record).map(|writer| writer.join());
        let tagged = scratch.run("tag v2");
        is_done.store(true, SeqCst);
        (outputs, tagged)
    });
    tagged.ok();
    outputs.into_iter().flat_map(Result::unwrap).for_each(|output| drop(output.ok().says("Recorded as")));
    assert_eq!(records(&scratch).len(), 1 + 30);
    scratch.run("verify").ok();
}

#[test]
fn a_remote_that_hangs_up_in_mid_push() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.publish();
    scratch.release("v2");
    server.write("hooks/pre-receive", "#!/bin/sh\nkill -9 $PPID\n");
    server.sh("chmod +x hooks/pre-receive").ok();
    scratch.run("sync").exits(2).says("safe in this clone");
    server.run("verify --all").ok();
    server.remove("hooks/pre-receive");
    scratch.publish();
    server.run("verify v2").ok();
}

#[test]
fn a_report_that_grows_while_it_is_read_is_a_problem() {
    use std::io::Write;
    let scratch = Scratch::adopted();
    scratch.tests(&many(50_000));
    let mut report = std::fs::File::options().append(true).open(scratch.dir.join("reports/junit.xml")).unwrap();
    // It is a whole, passing report at every moment, so a go is right unless it changed under the reader.
    let noticed = (0..50).any(|_| {
        let mut child = scratch.gate("check --dry-run").stdout(Stdio::piped()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            report.write_all(b" ").unwrap();
        }
        let output = Output::from(child.wait_with_output().unwrap());
        output.code != 0 && output.exits(3).stdout.contains("changed while it was read")
    });
    assert!(noticed);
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

#[test]
fn a_submodule_is_one_changed_path_and_its_edits_stop_a_record() {
    let scratch = Scratch::released();
    scratch.beside("library").sh("git init; echo a > a; git add a; git commit -m a").ok();
    scratch.git("-c protocol.file.allow=always submodule add ../library library");
    scratch.advance();
    scratch.run("check").ok().says("Recorded").says("3 files");
    for (path, hours) in
        [("src/a.py", 3), ("CHANGES", 3), (".gitignore", 3), (".gitmodules", 3), ("reports/junit.xml", 2)]
    {
        scratch.set_age(path, hours);
    }
    scratch.run("check --dry-run").exits(3).says("evidence-current");
    scratch.write("library/a", "edited");
    scratch.check_as("ci").exits(2).says("modified: library");
    scratch.git("-C library commit -am b");
    scratch.check_as("ci").exits(2).says("modified: library");
}

#[test]
fn replace_refs_change_nothing() {
    let scratch = Scratch::released();
    scratch.set("tests.minPassRate", json!(0));
    scratch.commit();
    scratch.tests("!a");
    scratch.sh("git replace v1^{commit} $(git commit-tree -m fake HEAD^{tree})").ok();
    scratch.run("check").exits(3).says("criteria-unchanged").says("Changed  1 file");
    scratch.run("verify v1").ok();
}

#[test]
fn no_user_name() {
    let scratch = Scratch::released();
    scratch.remove("../.gitconfig");
    scratch.release("v2");
    scratch.git("fsck --strict");
}

#[test]
fn junk_in_a_note_is_reported_and_the_honest_release_verifies() {
    let scratch = Scratch::released();
    scratch.release("v2");
    let honest = scratch.note("HEAD").remove(0);
    let untrusted = scratch.forge(&honest, "eve", |record| record["predicate"]["verdict"] = json!("no-go"));
    let mut lines =
        vec!["x".repeat(2 << 20), "{".repeat(100_000), honest.replace("\"payload\":\"", "\"payload\":\"AAAA"), honest];
    lines.extend((0..5000).map(|index| format!("junk {index}")).chain(vec![untrusted; 100]));
    scratch.set_note("HEAD", &lines);
    scratch
        .run("verify v2")
        .ok()
        .says("5002 lines not a record")
        .says("100 lines not signed by a trusted key")
        .says("1 line changed");
    scratch.advance();
    scratch.release("v3");
}
