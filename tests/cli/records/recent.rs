//! `sync --recent`, against a server with git's default settings.

use crate::support::fixtures::synced_clone;
use crate::support::*;

const OUTLINE: &str = "refs/release-gate/outline";

/// Three releases, and enough other notes for an outline.
fn long_lived() -> Scratch {
    let mut criteria = basic_criteria();
    criteria["baseline"] = serde_json::json!({ "maxNewFailures": 0, "noVanishedFailures": true });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.tests("a b from_the_first_year");
    for tag in ["v1", "v2", "v3"] {
        scratch.release(tag);
        scratch.advance();
    }
    let id_length = scratch.git("rev-parse HEAD").len();
    let note = |number: u32| {
        let name = &sha256(&number.to_string())[..id_length];
        format!("M 644 inline {}/{}\ndata <<E\nold note\nE\n", &name[..2], &name[2..])
    };
    let head = format!("commit {NOTES}\ncommitter a <a@b> 1 +0000\ndata 0\nfrom {NOTES}^0\n");
    scratch.write("../stream", head + &(0..300).map(note).collect::<String>());
    let server = scratch.server();
    scratch.publish();
    server.sh("git --git-dir=. fast-import --quiet < ../stream").ok();
    scratch.run("sync").ok();
    scratch
}

fn job(scratch: &Scratch, name: &str) -> Scratch {
    let job = scratch.fresh_clone(name);
    job.use_key("ci");
    job.run("sync --fetch --recent").ok().says("Fetched the recent records");
    job.tests("a b");
    job
}

fn without_server<T>(scratch: &Scratch, work: impl FnOnce() -> T) -> T {
    scratch.sh("mv ../server.git ../away").ok();
    let result = work();
    scratch.sh("mv ../away ../server.git").ok();
    result
}

#[test]
fn a_job_releases_without_the_old_records_and_an_auditor_gets_them_all() {
    let scratch = long_lived();
    let job = job(&scratch, "job");
    without_server(&job, || job.release("v4"));
    job.run("sync --recent").ok().says("Pushed");
    job.run("hooks install").ok();
    job.git("push origin v4");
    assert!(!job.stored().contains("from_the_first_year") && !job.stored().contains("old note"));
    job.sh("git fsck; git gc --quiet; git -C ../server.git --git-dir=. fsck").ok();
    synced_clone(&scratch, "auditor").run("verify --all").ok().says("4 releases verified");
    // The job left the outline fit for the next one.
    self::job(&scratch, "next").run("verify v4").ok();

    job.run("sync").ok();
    without_server(&job, || job.run("verify --all").ok().says("4 releases verified"));
}

#[test]
fn what_was_left_out_is_fetched_or_there_is_no_answer() {
    let job = job(&long_lived(), "job");
    without_server(&job, || job.run("verify v1").exits(2).says("`sync --recent` left out records"));
    job.run("verify --all").ok().says("3 releases verified");
}

#[test]
fn an_outline_from_before_a_withdrawal_or_a_no_go_hides_neither() {
    let scratch = long_lived();
    let (server, stale) = (scratch.beside("server.git"), scratch.git(&format!("rev-parse {OUTLINE}")));
    scratch.sign("withdraw v3", "qa").ok();
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch.publish();
    let lean = job(&scratch, "lean");
    server.git(&format!("update-ref {OUTLINE} {stale}"));
    let full = scratch.fresh_clone("full");
    full.run("sync --fetch --recent").ok().says("Fetched records from");
    for clone in [lean, full] {
        clone.run("verify v3").refuses("withdrawn");
        clone.run("status").refuses("no-go");
    }
}

#[test]
fn two_jobs_that_race_both_deliver() {
    let scratch = long_lived();
    let jobs = [job(&scratch, "one"), job(&scratch, "other")];
    jobs[1].tests("a !b");
    jobs.iter().for_each(|job| drop(job.run("check").says("ecorded as")));
    let running = jobs.each_ref().map(|job| job.gate("sync --recent").stdout(std::process::Stdio::null()).spawn());
    running.into_iter().for_each(|child| assert!(child.unwrap().wait().unwrap().success()));
    let auditor = synced_clone(&scratch, "auditor");
    assert_eq!(auditor.note("HEAD").len(), 2);
    auditor.run("status").refuses("no-go");
}

#[test]
fn where_single_objects_cannot_be_had_everything_is_fetched() {
    let job = long_lived().fresh_clone("job");
    job.git("config protocol.version 0");
    job.run("sync --fetch --recent").ok().says("Fetched records from");
    without_server(&job, || job.run("verify --all").ok().says("3 releases verified"));
}

#[test]
#[cfg(unix)]
#[ignore = "slow"]
fn a_sync_that_is_killed_at_any_point_can_be_repeated() {
    use std::os::unix::process::CommandExt;
    let scratch = long_lived();
    // The server is another machine, which our death does not kill.
    scratch.write("../receive", "#!/bin/bash\nset -m\ngit receive-pack \"$@\" <&0 &\nwait $!\n");
    scratch.sh("chmod +x ../receive; git config --global remote.origin.receivepack ../receive").ok();
    let (mut random, mut span, mut killed) = (fastrand::Rng::with_seed(3), std::time::Duration::ZERO, 0);
    for round in 1..=20 {
        let job = scratch.fresh_clone(&format!("job{round}"));
        job.use_key("ci");
        for arguments in ["sync --fetch --recent", "sync --recent"] {
            let mut doomed = job.gate(arguments).stdout(std::process::Stdio::null()).process_group(0).spawn().unwrap();
            std::thread::sleep(span.mul_f64(random.f64()));
            let group = rustix::process::Pid::from_child(&doomed);
            rustix::process::kill_process_group(group, rustix::process::Signal::KILL).ok();
            killed += usize::from(doomed.wait().unwrap().code().is_none());
            let started = std::time::Instant::now();
            job.run(arguments).ok();
            span = started.elapsed().min(std::time::Duration::from_secs(1));
            job.tests(&many(round));
            job.run("check").ok().says("ecorded as");
        }
        job.git("fsck --no-dangling");
    }
    assert!(killed >= 4, "only {killed} runs were cut short");
    let auditor = synced_clone(&scratch, "auditor");
    assert_eq!(auditor.note("HEAD").len(), 20);
    auditor.run("verify --all").ok();
}

#[test]
fn a_no_go_that_a_forced_fetch_overwrote_is_still_sent() {
    let scratch = long_lived();
    let job = job(&scratch, "job");
    job.tests("a !b");
    job.run("check").exits(1);
    job.git("fetch origin +refs/notes/*:refs/notes/*");
    job.run("sync --recent").ok().says("Pushed");
    synced_clone(&scratch, "auditor").run("status").refuses("no-go");
}

#[test]
fn a_withdrawal_outlasts_a_rewound_server_and_reaches_a_second_remote() {
    let scratch = long_lived();
    let server = scratch.beside("server.git");
    let before = [NOTES, OUTLINE].map(|name| format!("update-ref {name} {}", server.git(&format!("rev-parse {name}"))));
    scratch.sign("withdraw v3", "qa").ok();
    scratch.publish();
    let jobs = [job(&scratch, "lean"), job(&scratch, "full"), job(&scratch, "mirroring")];
    jobs[2].sh("git init --bare ../mirror.git; git remote add mirror ../mirror.git; git push mirror main --tags").ok();
    jobs[2].run("sync mirror").ok();
    scratch.beside("mirror.git").run("verify v3").refuses("withdrawn");
    before.iter().for_each(|rewind| drop(server.git(rewind)));
    for (job, arguments) in jobs.iter().zip(["sync --fetch --recent", "sync --fetch"]) {
        job.run(arguments).ok();
        job.run("verify v3").refuses("withdrawn");
    }
}

#[test]
fn a_new_job_leaves_the_notes_of_long_past_commits_on_the_server() {
    let scratch = Scratch::repository().adopt(&basic_criteria());
    scratch.tests("a b");
    scratch.release("v1");
    let branch = scratch.git("symbolic-ref HEAD");
    let mut stream =
        format!("reset {branch}\nfrom HEAD^0\nreset {NOTES}\nfrom {}\n", scratch.git(&format!("rev-parse {NOTES}")));
    for mark in 1..=300 {
        let text = if mark == 1 { "long past" } else { "later" };
        stream += &format!("commit {branch}\nmark :{mark}\ncommitter a <a@b> {mark} +0000\ndata 0\n");
        stream +=
            &format!("commit {NOTES}\ncommitter a <a@b> 1 +0000\ndata 0\nN inline :{mark}\ndata <<E\n{text}\nE\n");
    }
    scratch.write("../stream", stream.replace("HEAD^0", &scratch.git("rev-parse HEAD")));
    scratch.sh("git fast-import --quiet < ../stream").ok();
    scratch.advance();
    scratch.release("v2");
    scratch.advance();
    scratch.server();
    scratch.publish();
    scratch.run("sync").ok();
    assert!(scratch.stored().contains("long past"));
    assert!(!job(&scratch, "job").stored().contains("long past"));
}
