//! The shell script that git runs for each hook.

use std::path::Path;

use crate::words::shell_word;

/// The line by which we know a hook as ours.
pub(super) const MARK: &str = "# Installed by release-gate; `release-gate hooks uninstall` removes it.";
/// The extension that is added to a hook that was there before ours.
pub(super) const SET_ASIDE: &str = "before-release-gate";

/// The git hooks that we install. The last is the server's, and the others are a clone's.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Hook {
    ReferenceTransaction,
    PrePush,
    PreReceive,
}

impl Hook {
    /// The name of its file, as git looks for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReferenceTransaction => "reference-transaction",
            Self::PrePush => "pre-push",
            Self::PreReceive => "pre-receive",
        }
    }

    /// The shell pattern over `$1 $input` that says when the program is worth starting.
    fn filter(self) -> &'static str {
        match self {
            Self::ReferenceTransaction => r#"prepared\ *" refs/tags/"*"#,
            Self::PrePush => r#"*" refs/tags/"*"#,
            Self::PreReceive => {
                r#"*" refs/tags/"* | *" refs/notes/"* | *" refs/release-gate/"* | *" refs/heads/gate-ledger"*"#
            }
        }
    }
}

/// A hooks folder may be shared with repositories that never adopted the gate. Nothing may stop
/// those, not even a program that is missing or cannot open them.
const IS_ADOPTED: &str = r#"{
        echo refs/notes/release-gate
        echo "HEAD origin/HEAD main master $input" | tr ' ' '\n' | sed 's|$|:.release-gate|'
    } | git cat-file --batch-check 2>/dev/null | grep -qv ' missing$'"#;

/// Git runs this hook twice for each ref that a fetch or a rebase moves. So it leaves at once, with no process started,
/// unless the command could be making a tag. `read` drops the zero bytes between the command's words.
const LEAVE_EARLY: &str = r#"if [ ! -x "$0.before-release-gate" ]; then
    [ "$1" = prepared ] || exit 0
    caller=tag
    [ ! -r "/proc/$PPID/cmdline" ] || read -r caller <"/proc/$PPID/cmdline"
    case $caller in
    gitfetch* | /*/gitfetch*) exit 0 ;;
    *tag* | *update-ref*) ;;
    *) exit 0 ;;
    esac
fi
"#;

/// git-lfs installs no hook where it finds one, and a push would then leave the large files behind.
const LARGE_FILES: &str = r#"if [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] && command -v git-lfs >/dev/null; then
    grep -qs 'lfs pre-push' "$0.before-release-gate" || feed | git lfs pre-push "$@" || exit 1
fi
"#;

/// How to run the hook that was there before. A shell script is sourced under its old name,
/// because hook managers look at `$0` to find out which hook they are.
fn earlier_command(earlier: &Path) -> String {
    let text = std::fs::read_to_string(earlier).unwrap_or_default();
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    match interpreter.split([' ', '/']).any(|word| ["sh", "bash", "dash"].contains(&word)) {
        true => format!(
            r#"{} -c '. "$0.{SET_ASIDE}"' "$0" "$@""#,
            interpreter.split_whitespace().map(shell_word).collect::<Vec<_>>().join(" ")
        ),
        false => format!(r#""$0.{SET_ASIDE}" "$@""#),
    }
}

/// The hook's text. It runs `program`, and then the hook that was set aside as `earlier`.
pub fn script(hook: Hook, program: &Path, earlier: &Path) -> String {
    let (name, filter) = (hook.name(), hook.filter());
    let program = shell_word(&program.to_string_lossy());
    let earlier = earlier_command(earlier);
    // This hook also sees every fetch, which a missing program must not break.
    let if_missing = if hook == Hook::ReferenceTransaction { ":" } else { "exit 1" };
    let options = if hook == Hook::PrePush { r#" --remote="$2""# } else { "" };
    let is_adopted = if hook == Hook::PreReceive { "true" } else { IS_ADOPTED };
    let leave_early = if hook == Hook::ReferenceTransaction { LEAVE_EARLY } else { "" };
    let large_files = if hook == Hook::PrePush { LARGE_FILES } else { "" };
    format!(
        r#"#!/bin/sh
{MARK}
{leave_early}input=$(cat)
feed() {{ [ -z "$input" ] || printf '%s\n' "$input"; }}
is_adopted() {{
    {is_adopted}
}}
case "$1 $input" in
{filter})
    program={program}
    [ -x "$program" ] || program=$(command -v release-gate)
    if ! is_adopted; then
        :
    elif [ -n "$program" ]; then
        feed | "$program" hooks run {name} --caller "$PPID"{options} || exit 1
    else
        echo "release-gate is not installed, so release tags cannot be checked. Install it, or remove $0." >&2
        {if_missing}
    fi
    ;;
esac
{large_files}[ -x "$0.{SET_ASIDE}" ] || exit 0
feed | {earlier}
"#
    )
}
