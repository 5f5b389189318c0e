"""What the tenth year costs, against the first."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from harness import (
    GATE,
    REFS,
    Case,
    adopt,
    commit_header,
    commits,
    cpu_seconds,
    forget,
    measure,
    rewind,
    sh,
)

NOTES, FACTS = REFS[:2]
DECISIONS = 20_000
DECISIONS_PER_RELEASE = 100
CRITERIA = {
    "inputs": {"junit": ["reports"]},
    "tests": {"minPassRate": 100},
    "baseline": {"maxNewFailures": 0, "noVanishedFailures": True},
}


def write_tests(folder: Path, run: int, count: int = 200, failing: int = 0) -> None:
    def case(number: int) -> str:
        failure = "<failure/>" if number < failing else ""
        return f'<testcase classname="C" name="t{number}">{failure}</testcase>'

    cases = "".join(map(case, range(count)))
    (folder / "reports").mkdir(exist_ok=True)
    report = f'<testsuite time="{run}">{cases}</testsuite>'
    (folder / "reports" / "junit.xml").write_text(report)


def new_repository(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    sh(folder, "git init -q -b main; git config gc.auto 0")


def bench_old_tags(work: Path) -> None:
    """A project adopts the gate after 50,000 commits."""
    cases = {}
    for count in (500, 5000):
        folder = work / f"tags-{count}"
        new_repository(folder)
        sh(folder, "git fast-import --quiet", commits("refs/heads/main", 50_000))
        tagged = sh(folder, "git rev-list --reverse main").split()[:: 50_000 // count]
        who = "tagger Bench <bench@example.com> 1700000000 +0000"
        tags = (f"tag v{n}.0\nfrom {c}\n{who}\ndata 0\n" for n, c in enumerate(tagged))
        sh(folder, "git fast-import --quiet; git reset -q --hard", "".join(tags))
        adopt(folder, CRITERIA)
        sh(folder, "git gc -q")
        write_tests(folder, 0)
        check = f"{GATE} check | grep 'Recorded as'"
        cases[f"{count} tags"] = Case(folder, check, forget())
    cases["git"] = Case(folder, "git describe --tags; git rev-list --count HEAD")
    took = measure(cases)
    growth, ratio = (took["5000 tags"] / took[peer] for peer in ("500 tags", "git"))
    print(f"5,000 old tags: {growth:.1f} x 500 of them, {ratio:.1f} x git")


def bench_red_builds(work: Path) -> None:
    folder = work / "red"
    new_repository(folder)
    adopt(folder, CRITERIA)
    write_tests(folder, 0, 4000)
    sh(folder, f"{GATE} check; {GATE} tag v1")
    sizes = []
    for run in range(1, 61):
        sh(folder, "git commit -q --allow-empty -m red")
        write_tests(folder, run, 4000, failing=2000)
        sh(folder, f"{GATE} check --fail-on never")
        sizes.append(len(Decision(folder, "HEAD").facts))
    print(f"facts of the 60th red build: {sizes[-1] / sizes[0]:.2f} x the first")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def blob_path(digest: str) -> str:
    return f"{digest[:2]}/{digest[2:]}/release-gate-data"


class Decision:
    """A real decision. Copies for other commits are far quicker than real checks."""

    def __init__(self, folder: Path, commit: str) -> None:
        note = sh(folder, f"git notes --ref {NOTES} show {commit}")
        self.envelope = json.loads(note.splitlines()[0])
        self.payload = base64.b64decode(self.envelope["payload"]).decode()
        statement = json.loads(self.payload)
        self.subject = statement["subject"][0]["digest"]
        self.report = statement["predicate"]["evidence"][0]["sha256"]
        path = blob_path(statement["predicate"]["facts"])
        self.facts = sh(folder, f"git cat-file blob {FACTS}:{path}")

    def copy_to(self, commit: str, raw: str, key: Path) -> tuple[str, str]:
        """Return the note and the facts, as if the tests had run again there."""
        report = sha256(commit)
        facts = self.facts.replace(self.report, report)
        payload = self.payload
        for old, new in (
            (self.subject["gitCommit"], commit),
            (self.subject["sha256"], sha256(raw)),
            (self.report, report),
            (sha256(self.facts), sha256(facts)),
        ):
            payload = payload.replace(old, new)
        return signed_again(self.envelope, payload, key), facts


def signed_again(envelope: dict[str, Any], payload: str, key: Path) -> str:
    kind, message = envelope["payloadType"], key.with_suffix(".message")
    message.write_text(f"DSSEv1 {len(kind)} {kind} {len(payload)} {payload}")
    sign = f"openssl pkeyutl -sign -rawin -keyform DER -inkey {key} -in {message}"
    signature = base64.b64encode(subprocess.check_output(sign.split())).decode()
    encoded = base64.b64encode(payload.encode()).decode()
    signatures = [envelope["signatures"][0] | {"sig": signature}]
    own = envelope | {"payload": encoded, "signatures": signatures}
    return json.dumps(own, separators=(",", ":")) + "\n"


def key_for_openssl(folder: Path) -> Path:
    text = Path(sh(folder, "git config --path releaseGate.key").strip()).read_text()
    raw = base64.b64decode("".join(text.splitlines()[1:-1]))
    # The only field of 64 bytes is the seed, and then the public key.
    start = raw.index((64).to_bytes(4)) + 4
    key = folder.with_suffix(".der")
    key.write_bytes(
        bytes.fromhex("302e020100300506032b657004220420") + raw[start : start + 32]
    )
    return key


def add_copies(folder: Path, model: Decision, targets: list[str], key: Path) -> None:
    batch = sh(folder, "git cat-file --batch", "\n".join(targets) + "\n")
    raws = re.split(r"(?m)^\w{40} commit \d+\n", batch)[1:]
    stream = []
    for number, (commit, raw) in enumerate(zip(targets, raws, strict=True)):
        note, facts = model.copy_to(commit, raw[:-1], key)
        for ref, path, text in (
            (FACTS, blob_path(sha256(facts)), facts),
            (NOTES, f"{commit[:2]}/{commit[2:]}", note),
        ):
            stream.append(commit_header(ref, number))
            stream.append(f"from {ref}^0\n" if number == 0 else "")
            stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")
    sh(folder, "git fast-import --quiet", "".join(stream))


def build_decisions(folder: Path, tenth: Path) -> None:
    """Each commit has a decision, and each hundredth is a release with an artifact."""
    new_repository(folder)
    adopt(folder, CRITERIA)
    start, key = sh(folder, "git rev-parse HEAD").strip(), key_for_openssl(folder)
    sh(folder, "git fast-import --quiet", commits("refs/heads/long", DECISIONS, start))
    made = sh(folder, f"git rev-list --reverse {start}..long").split()
    for done in range(0, DECISIONS, DECISIONS_PER_RELEASE):
        release, first, *rest, last = made[done : done + DECISIONS_PER_RELEASE]
        sh(folder, f"git reset -q --hard {release}; echo {done} > built")
        write_tests(folder, done)
        sh(folder, f"{GATE} check --artifact built; {GATE} tag v{done}.0")
        sh(folder, f"git reset -q --hard {first}")
        write_tests(folder, done + 1)
        sh(folder, f"{GATE} check")
        add_copies(folder, Decision(folder, first), rest, key)
        if done + DECISIONS_PER_RELEASE == DECISIONS // 10:
            shutil.copytree(folder, tenth)
            finish(tenth, last)
    finish(folder, last)


def finish(folder: Path, head: str) -> None:
    sh(folder, f"git reset -q --hard {head}; git branch -D long")
    write_tests(folder, -1)
    sh(folder, f"{GATE} check; git reflog expire --expire=all --all")
    sh(folder, "git repack -adfq; git gc -q --prune=now")
    server = folder.with_suffix(".git")
    sh(folder, f"git clone -q --mirror . {server}; git remote add origin {server}")
    sh(server, f"git update-ref -d {REFS[2]}; git update-ref -d {REFS[3]}")
    sh(folder, f"{GATE} sync")


def fetch_in_new_job(folder: Path, flags: str) -> tuple[float, float]:
    """Return the megabytes and the seconds of CPU, the server's included."""
    job, received = folder.with_suffix(".job"), folder.with_suffix(".received")
    server = folder.with_suffix(".git")
    sh(folder, f"rm -rf {job} {received}; git clone -q --no-local {server} {job}")
    before = cpu_seconds()
    sh(job, f"GIT_TRACE_PACKFILE={received} {GATE} sync --fetch {flags}")
    seconds = cpu_seconds() - before
    # With the server gone, all that the check needs must be there.
    write_tests(job, -2)
    sh(job, f"git remote set-url origin /nowhere; {GATE} check --dry-run")
    return received.stat().st_size / 1e6, seconds


def bench_decisions(work: Path) -> None:
    folder, tenth = work / "decisions", work / "decisions-tenth"
    if not folder.exists():
        build_decisions(folder, tenth)
    cases = {}
    for place in (folder, tenth):
        write_tests(place, -2)
        tag = sh(place, "git describe --tags --abbrev=0").strip()
        for command in ("check", "status", f"verify {tag}"):
            name = f"{command.split()[0]} in {place.name}"
            cases[name] = Case(place, f"{GATE} {command} >/dev/null", rewind(place))
    for command in ("verify --all", "verify --artifact built"):
        cases[command] = Case(folder, f"{GATE} {command} >/dev/null")
    took = measure(cases)
    for command in ("check", "status", "verify"):
        growth = took[f"{command} in decisions"] / took[f"{command} in decisions-tenth"]
        print(f"{command} with 20,000 decisions: {growth:.2f} x 2,000")
    ratio = took["verify --artifact built"] / took["verify --all"]
    print(f"verify --artifact: {ratio:.1f} x verify --all")
    for flags in ("", "--recent"):
        megabytes, seconds = fetch_in_new_job(folder, flags)
        print(f"sync --fetch {flags}: {megabytes:.1f} MB, {seconds:.2f} s of CPU")
