//! The command line: a file for each command, which parses, calls and prints.

mod attach;
mod attest;
mod check;
mod completions;
mod contains;
mod demo;
mod deploy;
mod deployed;
mod evidence;
mod exit;
mod flaky;
mod freeze;
mod gates;
mod help;
mod hooks;
mod init;
mod log;
mod options;
mod pack;
mod plan;
mod report;
mod run;
mod schema;
mod sign_off;
mod signers;
mod status;
mod sync;
mod tag;
mod terminal;
mod verify;
mod withdraw;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::exit::Exit;
use crate::actions::environment::ProcessContext;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::record::key::{KEY_VARIABLE, looks_private};
use crate::record::signers::Role;

/// Decide whether a commit may ship, sign the decision into git, and prove it later
#[derive(Parser)]
#[command(
    name = "release-gate",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  release-gate check --help    The options of one command, and examples

Exit codes: 0 yes, 1 no, 2 bad usage or could not tell, 3 needs a person."
)]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    folder: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Check(Box<check::Args>),
    Status(status::Args),
    /// Sign off a decision that needs a person, or a change of the signers or criteria
    #[command(
        after_help = "Example:\n  release-gate approve --reason \"The lower limit was agreed for generated code.\""
    )]
    Approve(sign_off::Args),
    /// Allow a release despite a no-go or a withdrawal, with a signed reason
    #[command(
        after_help = "Example:\n  release-gate override --reason \"The outage is worse than the failing export test.\""
    )]
    Override(sign_off::Args),
    Tag(tag::Args),
    Withdraw(withdraw::Args),
    Attach(attach::Args),
    Deploy(deploy::Args),
    Deployed(deployed::Args),
    Freeze(freeze::Args),
    Verify(verify::Args),
    Report(report::Args),
    Contains(contains::Args),
    Attest(attest::Args),
    Log(log::Args),
    Flaky(flaky::Args),
    Sync(sync::Args),
    Hooks(hooks::Args),
    Signers(signers::Args),
    Evidence(evidence::Args),
    Plan(plan::Args),
    Gates(gates::Args),
    Run(run::Args),
    Pack(pack::Args),
    /// Serve previews to an assistant over MCP, on standard input and output
    #[command(after_help = "Example:\n  release-gate -C path/to/repository mcp")]
    Mcp,
    Schema(schema::Args),
    Completions(completions::Args),
    /// Print the man page
    #[command(after_help = "Example:\n  release-gate man > release-gate.1")]
    Man,
}

fn run(cli: Cli) -> Result<Exit> {
    if let Some(folder) = &cli.folder {
        std::env::set_current_dir(folder)
            .context(format_args!("-C {}", folder.display()))
            .map_err(|error| error.next("Name a folder that exists."))?;
    }
    let environment = ProcessContext::read()?;
    match cli.command {
        Command::Demo(args) => args.run(),
        Command::Init(args) => args.run(&environment),
        Command::Check(args) => args.run(&environment),
        Command::Status(args) => args.run(&environment),
        Command::Approve(args) => args.run(&environment, Role::Approve),
        Command::Override(args) => args.run(&environment, Role::Override),
        Command::Tag(args) => args.run(&environment),
        Command::Withdraw(args) => args.run(&environment),
        Command::Attach(args) => args.run(&environment),
        Command::Deploy(args) => args.run(&environment),
        Command::Deployed(args) => args.run(&environment),
        Command::Freeze(args) => args.run(&environment),
        Command::Verify(args) => args.run(&environment),
        Command::Report(args) => args.run(&environment),
        Command::Contains(args) => args.run(&environment),
        Command::Attest(args) => args.run(&environment),
        Command::Log(args) => args.run(&environment),
        Command::Flaky(args) => args.run(&environment),
        Command::Sync(args) => args.run(&environment),
        Command::Hooks(args) => args.run(&environment),
        Command::Signers(args) => args.run(&environment),
        Command::Evidence(args) => args.run(&environment),
        Command::Plan(args) => args.run(&environment),
        Command::Gates(args) => args.run(&environment),
        Command::Run(args) => args.run(&environment),
        Command::Pack(args) => args.run(&environment),
        Command::Mcp => crate::mcp::serve().map(|()| Exit::Yes),
        Command::Schema(args) => args.run(),
        Command::Completions(args) => args.run(Cli::command()),
        Command::Man => completions::man_page(Cli::command()),
    }
}

/// Parses the command line. Errors quote arguments, so one that holds a private key is refused before any is shown.
fn parse() -> Result<Cli> {
    let parsed = help::grouped(Cli::command()).try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    let passed_on = match &parsed {
        Ok(Cli { command: Command::Run(args), .. }) => args.passed_on(),
        Ok(Cli { command: Command::Deploy(args), .. }) => args.passed_on(),
        _ => 0,
    };
    let mut own: Vec<_> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    own.truncate(own.len().saturating_sub(passed_on));
    // Without quotes, a shell splits the key into words.
    if looks_private(&own.join(" ")) {
        return Err(Error::new("an argument holds the text of a private key, so none of them is shown").next(format!(
            "Give --key the path of a file, or put the text in {KEY_VARIABLE}. `signers add` takes the public key."
        )));
    }
    Ok(parsed.unwrap_or_else(|error| error.exit()))
}

/// Runs the command and prints any error. A refusal exits with 1, and any other error with 2.
pub fn main() -> ExitCode {
    let exit = parse().and_then(run).unwrap_or_else(|error| {
        if error.kind != ErrorKind::ClosedPipe {
            terminal::print_error(&error);
        }
        match error.kind {
            ErrorKind::Refusal => Exit::No,
            ErrorKind::NeedsPerson => Exit::NeedsPerson,
            ErrorKind::CouldNotTell | ErrorKind::Transient | ErrorKind::ClosedPipe => Exit::CouldNotTell,
        }
    });
    ExitCode::from(exit as u8)
}
