//! All printing, and the progress bar.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::exit::Exit;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::progress;
use crate::words::{inert, without_secrets};

/// Writes to standard output. A closed pipe is an error, so that it can never pass for a go.
pub fn print(text: &str) -> Result<()> {
    // Looking for colours to strip is slow on a large report that has none.
    let mut out: Box<dyn Write> =
        if text.contains('\x1b') { Box::new(anstream::stdout().lock()) } else { Box::new(std::io::stdout().lock()) };
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    let is_closed = written.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
    let kind = if is_closed { ErrorKind::ClosedPipe } else { ErrorKind::CouldNotTell };
    written.context("cannot write the output").map_err(|error| error.of_kind(kind))
}

/// Prints what a command did.
pub(super) fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<Exit> {
    print(&lines.into_iter().map(|line| inert(&line) + "\n").collect::<String>()).map(|()| Exit::Yes)
}

/// Writes what is not the command's result to standard error. If that is closed, nobody is left to tell.
pub(super) fn print_aside(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}

/// Whether someone is there to see a question, and to answer it.
pub(super) fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks a question on the terminal. Any answer but a yes is a no.
pub fn ask(question: &str) -> Result<bool> {
    print_aside(&format!("\n{question} [y/N] "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

pub(super) fn print_error(error: &Error) {
    let (red, bold) = (AnsiColor::Red.on_default().bold(), Style::new().bold());
    let label = if matches!(error.kind, ErrorKind::Refusal | ErrorKind::NeedsPerson) { "refused" } else { "error" };
    let code = error.code.map(|code| format!(" [{code}]")).unwrap_or_default();
    let causes = error.causes.iter().map(|cause| format!("{red}{label}:{red:#} {}{code}\n", inert(cause)));
    let next_step = error.next_step.iter().map(|step| format!("{bold}next:{bold:#} {}\n", inert(step)));
    print_aside(&causes.chain(next_step).collect::<String>());
}

/// Says on a terminal that git is about to use the network. A bar would hide its request for a password.
pub(super) fn announce_exchange(remote: &str) {
    if std::io::stderr().is_terminal() {
        print_aside(&format!("Exchanging records with {}...\n", inert(&without_secrets(remote))));
    }
}

/// Draws a bar on a terminal once the work has taken a second.
pub(super) fn with_progress<T>(work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = indicatif::ProgressStyle::with_template("{wide_bar} {percent:>3}%")
                .unwrap_or_else(|_| indicatif::ProgressStyle::default_bar());
            let (mut bar, mut pause) = (None, Duration::from_secs(1));
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = Duration::from_millis(100);
                let (done, total) = progress::position();
                if done < total {
                    let bar = bar.get_or_insert_with(|| indicatif::ProgressBar::new(total).with_style(style.clone()));
                    bar.set_length(total);
                    bar.set_position(done);
                } else if let Some(bar) = bar.take() {
                    // Between two jobs, a passphrase may be asked for on this line.
                    bar.finish_and_clear();
                }
            }
            bar.iter().for_each(indicatif::ProgressBar::finish_and_clear);
        });
        let result = work();
        drop(running);
        result
    })
}
