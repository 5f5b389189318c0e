#!/usr/bin/env python3
"""Replays a real project's releases under the criteria that `init` writes.

`bumps` adopts the gate on each tag's parent, records a go there, applies the tag's commit on top, and asks
whether that could get the tag with no new check. It prints each answer beside the size of the commit, so
that a person can see whether the answer is right.

`releases` adopts the gate at the oldest of the tags. For each later one it runs `release-gate run`, which
is the project's own code, and prints the verdict with the gates that were not met.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

REPORT = '<testsuite name="s"><testcase classname="c" name="t"/></testsuite>'


class Scratch:
    """A repository that borrows the clone's objects, with its own git settings and keys."""

    def __init__(self, program: str, clone: str, home: Path) -> None:
        self.program = program
        self.path = home / "work"
        settings = home / "gitconfig"
        settings.write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[safe]\ndirectory = *\n"
        )
        own = {
            "GIT_CONFIG_GLOBAL": str(settings),
            "GIT_CONFIG_NOSYSTEM": "1",
            "XDG_CONFIG_HOME": str(home),
        }
        self.environment = os.environ | own
        command = [
            "git",
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            clone,
            str(self.path),
        ]
        subprocess.run(command, env=self.environment, check=True, capture_output=True)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.path,
            env=self.environment,
            capture_output=True,
            errors="replace",
            check=False,
        )

    def git(self, *arguments: str) -> str:
        return self.run("git", *arguments).stdout.strip()

    def gate(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(self.program, *arguments)

    def go_back_to(self, commit: str) -> None:
        """As the repository was when this commit was new."""
        self.git("checkout", "--quiet", "-B", "replay", commit)
        self.git("tag", "--delete", *self.git("tag", "--no-merged", "HEAD").split())
        self.git("remote", "remove", "origin")

    def adopt(self) -> None:
        self.gate("init")
        self.git("add", "--force", ".release-gate")
        self.git("commit", "--message", "Adopt release-gate")

    def take_files_of(self, commit: str) -> None:
        self.git(
            "restore",
            "--source",
            commit,
            "--staged",
            "--worktree",
            "--",
            ".",
            ":!.release-gate",
        )
        self.git("commit", "--allow-empty", "--message", "Release")


def replay_bump(scratch: Scratch, tag: str) -> str:
    """What `tag` says of the release commit."""
    commit = scratch.git("rev-parse", f"{tag}^{{commit}}")
    scratch.go_back_to(f"{commit}^")
    report = scratch.path / "replayed" / "junit.xml"
    report.parent.mkdir()
    report.write_text(REPORT)
    scratch.adopt()
    report.write_text(REPORT)
    checked = scratch.gate("check", "--as", tag)
    if checked.returncode != 0:
        return (
            "no go before it: "
            + " ".join((checked.stdout + checked.stderr).split())[:150]
        )
    scratch.take_files_of(commit)
    tagged = scratch.gate("tag", tag)
    return (
        "BUMP"
        if tagged.returncode == 0
        else tagged.stderr.splitlines()[0].split(": ", 2)[-1][:160]
    )


def replay_releases(scratch: Scratch, tags: list[str], prepare: str) -> None:
    commits = [scratch.git("rev-parse", f"{tag}^{{commit}}") for tag in tags]
    scratch.go_back_to(commits[0])
    scratch.git("tag", "--delete", tags[0])
    scratch.adopt()
    for tag, commit in zip(tags, commits, strict=True):
        scratch.take_files_of(commit)
        scratch.run("bash", "-c", prepare)
        scratch.gate("run")
        checked = scratch.gate("check", "--as", tag, "--format", "json")
        if not checked.stdout:
            print(f"{tag}: {checked.stderr.splitlines()[0]}")
            continue
        decision = json.loads(checked.stdout)
        unmet = [
            gate
            for gate in decision["gates"]
            if gate["status"] in ("not-met", "not-checked")
        ]
        print(
            f"{tag}: {decision['verdict']}",
            *(f"[{gate['id']}: {gate['found']}]" for gate in unmet),
            flush=True,
        )
        if checked.returncode != 0:
            scratch.gate("override", "--yes", "--reason", "The project shipped this.")
        scratch.gate("tag", tag)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["bumps", "releases"])
    parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("clone")
    parser.add_argument(
        "--count", type=int, default=5, help="how many of the latest tags to take"
    )
    parser.add_argument(
        "--prefix",
        default="v?",
        help="a regular expression for what stands before the version",
    )
    parser.add_argument(
        "--prepare",
        default="true",
        help="a line for bash that installs what the tests need",
    )
    given = parser.parse_args()
    listed = subprocess.check_output(
        ["git", "-C", given.clone, "tag", "--sort=-creatordate"], text=True
    ).split()
    tags = [name for name in listed if re.fullmatch(given.prefix + r"\d[\d.]+", name)][
        : given.count
    ]
    if given.what == "releases":
        with tempfile.TemporaryDirectory() as home:
            replay_releases(
                Scratch(given.program, given.clone, Path(home)),
                tags[::-1],
                given.prepare,
            )
        return
    for tag in tags:
        with tempfile.TemporaryDirectory() as home:
            scratch = Scratch(given.program, given.clone, Path(home))
            size = scratch.git("diff", "--shortstat", f"{tag}^", tag)
            print(f"{tag} ({size}): {replay_bump(scratch, tag)}", flush=True)


if __name__ == "__main__":
    main()
