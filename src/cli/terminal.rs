//! All printing, and the progress bar.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::Exit;
use crate::error::{Context, Error, Result};
use crate::progress;
use crate::words::inert;

/// A closed pipe is an error, so that it can never pass for a go.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
}

/// Prints what a command did.
pub fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<Exit> {
    print(&lines.into_iter().map(|line| inert(&line) + "\n").collect::<String>()).map(|()| Exit::Yes)
}

/// For what is not the command's result. If standard error is closed, nobody is left to tell.
pub fn print_aside(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}

pub fn print_error(error: &Error) {
    let (red, bold) = (AnsiColor::Red.on_default().bold(), Style::new().bold());
    let label = if error.is_refusal { "refused" } else { "error" };
    let causes = error.causes.iter().map(|cause| format!("{red}{label}:{red:#} {}\n", inert(cause)));
    print_aside(
        &causes
            .chain(error.next_step.iter().map(|step| format!("{bold}next:{bold:#} {}\n", inert(step))))
            .collect::<String>(),
    );
}

/// Draws a bar on a terminal once the work has taken a second.
pub fn with_progress<T>(work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = indicatif::ProgressStyle::with_template("{wide_bar} {percent:>3}%")
                .unwrap_or_else(|_| indicatif::ProgressStyle::default_bar());
            let (bar, mut pause) = (indicatif::ProgressBar::new(1).with_style(style), Duration::from_secs(1));
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = Duration::from_millis(100);
                match progress::position() {
                    // Once the reading is done, a passphrase may be asked for on this line.
                    (done, total) if total > 0 && done >= total => break,
                    (done, total) => bar.update(|state| {
                        state.set_len(total.max(1));
                        state.set_pos(done);
                    }),
                }
            }
            bar.finish_and_clear();
        });
        let result = work();
        drop(running);
        result
    })
}
