//! Turns commands and scripts into JUnit. The only module that runs the project's code.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use quick_xml::escape::escape;

use crate::error::{Context, Error, Result};
use crate::kinds::tests::facts::Outcome;
use crate::record::key::KEY_VARIABLE;
use crate::words::inert;

/// The process group of the test that is running, or 0.
static RUNNING: AtomicU32 = AtomicU32::new(0);

pub struct Test {
    pub name: String,
    pub command: Vec<OsString>,
    pub is_quarantined: bool,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub attempts: u32,
    pub timeout: Option<Duration>,
    /// A script gets no input, and its output goes to standard error, clear of the summary.
    pub is_script: bool,
}

pub struct Finished {
    pub name: String,
    pub outcome: Outcome,
    /// How each failed attempt ended.
    pub failures: Vec<String>,
    seconds: f64,
}

/// The folder's scripts by name, and the quarantined names that match none.
pub fn scripts(folder: &Path) -> Result<(Vec<Test>, Vec<String>)> {
    let unreadable = |error: Error| error.next("Name a folder of *.sh scripts, or give a command after `--`.");
    let entries = std::fs::read_dir(folder)
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        .context(folder.display())
        .map_err(unreadable)?;
    let list = folder.join("quarantine.txt");
    let bytes = if list.exists() { std::fs::read(&list).context(list.display())? } else { Vec::new() };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let names = text
        .lines()
        .map(|line| line.split(" #").next().unwrap_or_default().trim())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let quarantined: Vec<_> =
        names.map(|name| format!("{}.sh", name.trim_start_matches("./").trim_end_matches(".sh"))).collect();
    let mut paths: Vec<_> = entries
        .iter()
        .map(std::fs::DirEntry::path)
        .filter(|path| path.extension().is_some_and(|ending| ending == "sh") && !path.is_dir())
        .collect();
    paths.sort();
    let test = |path: std::path::PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Test {
            is_quarantined: quarantined.contains(&name),
            name,
            command: vec!["bash".into(), "--".into(), path.into()],
        }
    };
    let tests: Vec<_> = paths.into_iter().map(test).collect();
    let stale = quarantined.into_iter().filter(|name| tests.iter().all(|test| test.name != *name)).collect();
    Ok((tests, stale))
}

/// A test with a timeout has its own process group, which Ctrl-C would no longer reach.
pub fn end_tests_on_signal() -> Result<()> {
    let handler = || {
        kill_group(RUNNING.load(SeqCst));
        std::process::exit(130);
    };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")
}

impl Test {
    pub fn run(self, limits: Limits) -> Finished {
        let (started, mut failures) = (Instant::now(), Vec::new());
        let outcome = loop {
            if self.is_quarantined {
                break Outcome::Skipped;
            }
            match self.attempt(limits).unwrap_or_else(|error| Some(format!("could not be run: {error}"))) {
                None if failures.is_empty() => break Outcome::Passed,
                None => break Outcome::Flaky,
                Some(failure) => failures.push(failure),
            }
            if failures.len() >= limits.attempts as usize {
                break Outcome::Failed;
            }
        };
        Finished { name: self.name, outcome, failures, seconds: started.elapsed().as_secs_f64() }
    }

    /// How it failed, if it did.
    fn attempt(&self, limits: Limits) -> std::io::Result<Option<String>> {
        let (program, arguments) = self.command.split_first().ok_or(std::io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).env_remove(KEY_VARIABLE);
        if limits.is_script {
            command.stdin(Stdio::null()).stdout(std::io::stderr());
        }
        let status = match limits.timeout {
            None => Some(command.status()?),
            Some(timeout) => {
                #[cfg(unix)]
                std::os::unix::process::CommandExt::process_group(&mut command, 0);
                wait_within(command.spawn()?, timeout)?
            }
        };
        Ok(status.map_or(Some("timed out".into()), |status| (!status.success()).then(|| status.to_string())))
    }
}

fn wait_within(mut child: Child, timeout: Duration) -> std::io::Result<Option<std::process::ExitStatus>> {
    let started = Instant::now();
    RUNNING.store(child.id(), SeqCst);
    while child.try_wait()?.is_none() && started.elapsed() < timeout {
        std::thread::sleep(Duration::from_millis(5));
    }
    let (status, group) = (child.try_wait()?, RUNNING.swap(0, SeqCst));
    if status.is_none() {
        kill_group(group);
        child.kill().and_then(|()| child.wait())?;
    }
    Ok(status)
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // It may have ended by itself a moment ago.
    Pid::from_raw(leader as i32).map(|group| kill_process_group(group, Signal::KILL));
}

#[cfg(not(unix))]
fn kill_group(leader: u32) {
    (leader != 0).then(|| Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output());
}

/// Passed, failed and skipped. A flaky test passed.
pub fn counts(tests: &[Finished]) -> [usize; 3] {
    let with = |outcome| tests.iter().filter(|test| test.outcome == outcome).count();
    [with(Outcome::Passed) + with(Outcome::Flaky), with(Outcome::Failed), with(Outcome::Skipped)]
}

/// In Surefire's dialect, which has words for retries. Output is left out, as it may hold secrets.
pub fn junit(suite: &str, tests: &[Finished]) -> String {
    let text = |text: &str| escape(inert(text)).into_owned();
    let ([_, failed, skipped], suite, time) =
        (counts(tests), text(suite), jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ"));
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{suite}\" tests=\"{}\" \
         failures=\"{failed}\" skipped=\"{skipped}\" timestamp=\"{time}\">\n",
        tests.len()
    );
    for test in tests {
        xml +=
            &format!("    <testcase classname=\"{suite}\" name=\"{}\" time=\"{:.3}\">", text(&test.name), test.seconds);
        for (attempt, failure) in test.failures.iter().enumerate() {
            let element = if test.outcome == Outcome::Flaky {
                "flakyFailure"
            } else if attempt == 0 {
                "failure"
            } else {
                "rerunFailure"
            };
            xml += &format!("<{element} message=\"{}\"/>", text(failure));
        }
        xml += if test.outcome == Outcome::Skipped {
            "<skipped message=\"quarantined\"/></testcase>\n"
        } else {
            "</testcase>\n"
        };
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
