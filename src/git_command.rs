//! Makes `git release-gate` work, by starting the real program, which lies beside this one.

use std::io::{self, Write};
use std::process::{Command, ExitCode};

const COULD_NOT_TELL: u8 = 2;

fn main() -> ExitCode {
    let code = program().and_then(hand_over).unwrap_or_else(|error| {
        writeln!(io::stderr(), "error: cannot start release-gate: {error}\nnext: Install it again.").ok();
        COULD_NOT_TELL
    });
    ExitCode::from(code)
}

fn program() -> io::Result<Command> {
    let name = format!("release-gate{}", std::env::consts::EXE_SUFFIX);
    let mut command = Command::new(std::env::current_exe()?.canonicalize()?.with_file_name(name));
    command.args(std::env::args_os().skip(1));
    Ok(command)
}

#[cfg(unix)]
fn hand_over(mut command: Command) -> io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> io::Result<u8> {
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.unwrap_or(COULD_NOT_TELL))
}
