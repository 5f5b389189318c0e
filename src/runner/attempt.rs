//! Runs one test, as often as it may.

use std::ffi::OsString;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::watch::Watch;
use crate::error::{Context, Result};
use crate::kinds::tests::command::{self, CommandEnding};
use crate::kinds::tests::facts::TestOutcome;
use crate::record::key::KEY_VARIABLE;

/// The process group of the test that is running, or 0.
static RUNNING_GROUP: AtomicU32 = AtomicU32::new(0);

/// A test to run, as a program and its arguments. A test that is quarantined is skipped.
pub struct RunningTest {
    pub name: String,
    pub command: Vec<OsString>,
    pub is_quarantined: bool,
}

/// How often a test may run in all, and how long each attempt may take.
#[derive(Clone, Copy)]
pub struct Limits {
    pub attempts: u32,
    pub timeout: Option<Duration>,
}

/// What sort of thing is run, which decides where its input and output go.
pub enum Runnable {
    /// It gets no input, and its output goes to standard error, clear of the summary.
    Script,
    /// It may write reports of its own.
    Command(Box<Watch>),
}

/// The result of one test. `seconds` covers all of its attempts.
pub struct Finished {
    pub name: String,
    pub outcome: TestOutcome,
    /// How each failed attempt ended.
    pub failures: Vec<String>,
    pub seconds: f64,
    /// The account of the last attempt. A script has none.
    pub command: Option<command::Command>,
}

/// Makes Ctrl-C end the running test. One with a timeout has its own process group, which Ctrl-C would not reach.
pub fn end_tests_on_signal() -> Result<()> {
    let handler = || {
        kill_group(RUNNING_GROUP.load(SeqCst));
        std::process::exit(130);
    };
    match ctrlc::set_handler(handler) {
        Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        result => result.context("cannot listen for Ctrl-C"),
    }
}

impl RunningTest {
    /// Tries until it passes or has no attempt left. A pass after a failure is flaky.
    pub fn run(self, subject: &Runnable, limits: Limits) -> Finished {
        let started = Instant::now();
        let (mut outcome, mut failures, mut command) = (TestOutcome::Skipped, Vec::new(), None);
        while !self.is_quarantined && failures.len() < limits.attempts as usize {
            let failed_before = failures.len();
            let mut attempt = || {
                let (ending, words) = describe(self.attempt(subject, limits));
                failures.extend((ending != CommandEnding::Success).then_some(words));
                ending
            };
            match subject {
                Runnable::Script => _ = attempt(),
                Runnable::Command(watch) => command = Some(watch.record(attempt)),
            }
            if failures.len() == failed_before {
                outcome = if failures.is_empty() { TestOutcome::Passed } else { TestOutcome::Flaky };
                break;
            }
            outcome = TestOutcome::Failed;
        }
        Finished { name: self.name, outcome, failures, seconds: started.elapsed().as_secs_f64(), command }
    }

    /// Runs the test once. `None` if it timed out.
    fn attempt(&self, subject: &Runnable, limits: Limits) -> std::io::Result<Option<ExitStatus>> {
        let mut command = command_of(&self.command)?;
        if matches!(subject, Runnable::Script) {
            command.stdin(Stdio::null()).stdout(std::io::stderr());
        }
        let Some(timeout) = limits.timeout else { return command.status().map(Some) };
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        wait_within(command.spawn()?, timeout)
    }
}

/// The user's command, kept from the signing key.
fn command_of(words: &[OsString]) -> std::io::Result<Command> {
    let (program, arguments) = words.split_first().ok_or(std::io::ErrorKind::InvalidInput)?;
    // Windows would miss `npm.cmd`, and would take WSL's bash over the one on the PATH.
    #[cfg(windows)]
    let program = which::which(program).unwrap_or_else(|_| program.into());
    #[cfg(target_os = "linux")]
    {
        // Our allocator turns huge pages off, and a benchmark that we start must not inherit that.
        rustix::thread::disable_transparent_huge_pages(false).ok();
        // Otherwise a child could read this process's variables and memory in /proc.
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    }
    let mut command = Command::new(program);
    command.args(arguments).env_remove(KEY_VARIABLE);
    Ok(command)
}

/// Runs a command once, on this terminal. The error says how it ended.
pub fn run_without_key(words: &[OsString]) -> Result<(), String> {
    match describe(command_of(words).and_then(|mut command| command.status()).map(Some)) {
        (CommandEnding::Success, _) => Ok(()),
        (_, how) => Err(how),
    }
}

/// How an attempt ended, and that in words.
fn describe(result: std::io::Result<Option<ExitStatus>>) -> (CommandEnding, String) {
    /// A shell, npm or make reports the signal that ended its child as 128 plus the signal's number.
    const SIGNALS: std::ops::RangeInclusive<i32> = 129..=159;
    let status = match result {
        Ok(Some(status)) => status,
        Ok(None) => return (CommandEnding::Timeout, "timed out".into()),
        Err(error) => return (CommandEnding::Failure, format!("could not be run: {error}")),
    };
    let ending = match status.code() {
        Some(0) => CommandEnding::Success,
        Some(code) if !SIGNALS.contains(&code) => CommandEnding::Failure,
        _ => CommandEnding::Signal,
    };
    (ending, status.to_string())
}

fn wait_within(mut child: Child, timeout: Duration) -> std::io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    RUNNING_GROUP.store(child.id(), SeqCst);
    while child.try_wait()?.is_none() && started.elapsed() < timeout {
        std::thread::sleep(Duration::from_millis(5));
    }
    let (status, group) = (child.try_wait()?, RUNNING_GROUP.swap(0, SeqCst));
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
