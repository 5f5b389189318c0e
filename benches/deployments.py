"""What a ledger full of deployments costs."""

from __future__ import annotations

import base64
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

from growth import (
    CRITERIA,
    fetch_in_new_job,
    key_for_openssl,
    new_repository,
    signed_again,
    write_tests,
)
from harness import GATE, Case, adopt, commit_header, cpu_medians, sh

LEDGER = "refs/release-gate/ledger"
COUNTS = (0, 2_000, 20_000)


def add_copies(folder: Path, numbers: range) -> None:
    """Copies of the last deployment, each at another time."""
    envelope = json.loads(sh(folder, f"git show {LEDGER}:entry"))
    payload = base64.b64decode(envelope["payload"]).decode()
    time, key = json.loads(payload)["predicate"]["time"], key_for_openssl(folder)
    stream = []
    for number in numbers:
        own = datetime.fromtimestamp(1_700_000_000 + number, UTC).strftime("%FT%TZ")
        line = signed_again(envelope, payload.replace(time, own), key)
        stream.append(commit_header(LEDGER, number).replace("release-gate:", "deploy"))
        stream.append(f"from {LEDGER}^0\n" if number == numbers.start else "")
        stream.append(f"M 644 inline entry\ndata {len(line)}\n{line}\n")
    sh(folder, "git fast-import --quiet", "".join(stream))


def build(work: Path) -> None:
    folder = work / "deploying"
    new_repository(folder)
    adopt(folder, CRITERIA | {"environments": {"staging": {}}})
    for release in range(50):
        write_tests(folder, release)
        sh(
            folder,
            f"{GATE} check; {GATE} tag v{release}; git commit -q --allow-empty -m m",
        )
    done = 0
    for count in COUNTS:
        if count:
            sh(folder, f"{GATE} deploy v49 --to staging")
            add_copies(folder, range(done, count - 1))
        own, done = work / f"deployments-{count}", count
        server = own.with_suffix(".git")
        sh(folder, f"git gc -q; git clone -q --mirror . {server}")
        sh(folder, f"git config remote.origin.url {server}; {GATE} sync")
        shutil.copytree(folder, own)
        # The next round needs a remote that it may change.
        sh(
            folder,
            f"git clone -q --mirror . {own}.next; git config remote.origin.url {own}.next",
        )


def bench_deployments(work: Path) -> None:
    if not (work / "deploying").exists():
        build(work)
    cases = {}
    commands = ["check --dry-run", "status v49", "verify v49"]
    commands += ["deployed", "deploy v49 --to staging --dry-run"]
    for count in COUNTS:
        folder = work / f"deployments-{count}"
        write_tests(folder, -1)
        for command in commands:
            cases[command, count] = Case(folder, f"{GATE} {command}")
        megabytes, seconds = fetch_in_new_job(folder, "--recent")
        print(
            f"{count} deployments: a job fetches {megabytes:.1f} MB in {seconds:.2f} s"
        )
        walk = f"git -c core.commitGraph=false rev-list --count {LEDGER}"
        cases["git rev-list", count] = Case(folder, walk)
    took = cpu_medians(cases, 5)
    for command in [*commands, "git rev-list"]:
        print(command, *(f"{took[command, count]:.3f} s" for count in COUNTS), sep=", ")
