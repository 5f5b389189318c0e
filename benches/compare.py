"""Run release-gate and its peers side by side, and check its answers on the way.

Usage: python3 benches/compare.py WORK_DIR [PART]...

The parts are check, history, size, tags, decisions, red, hooks, deployments, and the
builders in scaling.py. GATE names the program.

Needs a release build, git, openssl, xmllint, ssh-keygen and GNU time. diff-cover
is measured if it is on the PATH. WORK_DIR keeps the workloads for the next run.
"""

from __future__ import annotations

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from deployments import bench_deployments
from growth import bench_decisions, bench_old_tags, bench_red_builds
from harness import (
    GATE,
    HERE,
    REFS,
    Case,
    adopt,
    commits,
    forget,
    measure,
    peak_megabytes,
    rewind,
    sh,
)
from scaling import BUILDERS, bench_hooks, compare

RELEASES = 1_000
COMMITS_PER_RELEASE = 100
DECISIONS = 100
CRITERIA: dict[str, Any] = {
    "inputs": {
        "junit": ["reports/junit/*.xml"],
        "coverage": ["reports/lcov.info"],
        "defects": ["reports/defects.csv"],
    },
    "tests": {"minPassRate": 90, "maxSkippedShare": 5, "maxFlaky": 5000},
    "coverage": {
        "minLine": 50,
        "minBranch": 50,
        "changedFiles": {"minLine": 50, "include": ["src/**"]},
        "changedLines": {"minLine": 50, "include": ["src/**"]},
    },
    "defects": {"maxOpen": {"blocker": 5000, "critical": 5000, "major": 50000}},
    "baseline": {"maxCoverageDrop": 5, "maxNewFailures": 5000, "maxMissingShare": 5},
}


def workload(work: Path, name: str, scale: int, coverage: str = "lcov.info") -> Path:
    folder = work / name
    if not folder.exists():
        make = [sys.executable, str(HERE / "make_workload.py"), str(folder)]
        subprocess.run([*make, "--scale", str(scale)], check=True)
        inputs = CRITERIA["inputs"] | {"coverage": [f"reports/{coverage}"]}
        adopt(folder, CRITERIA | {"inputs": inputs})
        sh(folder, "find reports -type f -exec touch {} +")
    return folder


def recorded_check(folder: Path) -> Case:
    """Return the first recorded check of the commit, held against truth.json."""
    truth = json.loads((folder / "reports" / "truth.json").read_text())

    def check(output: str) -> None:
        decision = json.loads(output)
        if not decision["record"]:
            raise SystemExit(f"not recorded: {decision['preview']}")
        for section, figures in truth.items():
            for name, value in figures.items():
                key = re.sub(r"_(.)", lambda letter: letter[1].upper(), name)
                if decision["summary"][section][key] != value:
                    raise SystemExit(f"wrong answer for {section}.{name} in {folder}")

    flags = "--fail-on never --format json"
    return Case(folder, f"{GATE} check {flags}", f"{forget()}; git prune", check)


def floor(folder: Path, reports: str = "reports") -> Case:
    evidence = f"{reports}/junit/* {reports}/lcov.info {reports}/defects.csv"
    both = f"openssl dgst -sha256 {evidence}; git diff -U0 v1.0.0 HEAD"
    return Case(folder, f"{{ {both}; }} >/dev/null")


def bench_check(work: Path) -> None:
    small, large = workload(work, "scale-1", 1), workload(work, "scale-10", 10)
    # A flag would only add its report to those of the criteria.
    as_xml = workload(work, "scale-10-xml", 10, "cobertura.xml")
    cases = {
        "floor": floor(large),
        "lcov": recorded_check(large),
        "cobertura": recorded_check(as_xml),
        "xmllint": Case(as_xml, "xmllint --stream --noout reports/cobertura.xml"),
        "lcov, scale 1": recorded_check(small),
    }
    took = measure(cases)
    print(f"lcov: {took['lcov'] / took['floor']:.2f} x the floor")
    print(f"cobertura: {took['cobertura'] / took['xmllint']:.2f} x xmllint")
    print(f"scale 10: {took['lcov'] / took['lcov, scale 1']:.1f} x scale 1")
    for name in ("lcov", "cobertura"):
        print(f"{name}: {peak_megabytes(cases[name])} MB")
    bench_repacked(large)
    bench_baseline(large)
    if shutil.which("diff-cover"):
        peer = Case(large, "diff-cover -q reports/lcov.info --compare-branch v1.0.0")
        slower = measure({"diff-cover": peer}, 1)["diff-cover"] / took["floor"]
        print(f"diff-cover: {slower:.1f} x the floor, {peak_megabytes(peer)} MB")


def bench_repacked(original: Path) -> None:
    """The workload's pack has long chains of deltas, which slow git more than us."""
    folder = original.with_name("repacked")
    if not folder.exists():
        sh(original, f"cp -a . {folder}")
        sh(folder, "git repack -adfq; git update-index -q --refresh")
        sh(folder, "find reports -type f -exec touch {} +")
    took = measure({"floor": floor(folder), "repacked": recorded_check(folder)})
    print(f"lcov, repacked: {took['repacked'] / took['floor']:.2f} x the floor")


def bench_baseline(folder: Path) -> None:
    """Measure the next release too, which reads a pack and the last one's facts."""
    start = sh(folder, "git rev-parse HEAD").strip()
    sh(folder, f"{GATE} check; {GATE} tag v2; git commit -q --allow-empty -m next")
    sh(folder, f"rm -rf ../pack; {GATE} pack ../pack --name all; mv reports ../reports")
    case = Case(folder, f"{GATE} check --since v1.0.0 --pack ../pack", rewind(folder))
    peer = floor(folder, "../reports")
    took = measure({"floor": peer, "with a baseline": case})
    ratio = took["with a baseline"] / took["floor"]
    print(f"baseline and pack: {ratio:.2f} x the floor, {peak_megabytes(case)} MB")
    sh(folder, f"git tag -d v2; git reset -q --hard {start}; mv ../reports reports")


def build_history(folder: Path) -> None:
    (folder / "reports").mkdir(parents=True)
    sh(folder, "git init -q; git config gc.auto 0")
    tests = {"minPassRate": 100}
    baseline = {"maxNewFailures": 0, "maxMissingShare": 0, "noVanishedFailures": True}
    adopt(
        folder, {"inputs": {"junit": ["reports"]}, "tests": tests, "baseline": baseline}
    )
    start = sh(folder, "git rev-parse HEAD").strip()
    sh(
        folder,
        "git fast-import --quiet",
        commits("refs/heads/long", (RELEASES + 1) * COMMITS_PER_RELEASE, start),
    )
    made = sh(folder, f"git rev-list --reverse {start}..long").split()
    cases = "".join(f'<testcase classname="C" name="t{n}"/>' for n in range(200))
    for number, commit in enumerate(
        made[COMMITS_PER_RELEASE - 1 :: COMMITS_PER_RELEASE]
    ):
        report = f'<testsuite time="{number}">{cases}</testsuite>'
        sh(folder, f"git checkout -q {commit}")
        (folder / "reports" / "junit.xml").write_text(report)
        if number % 100 == 0:
            sh(folder, "git gc -q")
        if number < RELEASES:
            sh(folder, f"{GATE} check; {GATE} tag v{number + 1}")


def build_signed_tags(folder: Path) -> None:
    folder.mkdir()
    sh(
        folder,
        f"""git init -q; git commit -q --allow-empty -m m
        ssh-keygen -q -t ed25519 -N '' -f key
        echo "bench@example.com $(cat key.pub)" > allowed
        git config gpg.format ssh; git config user.signingKey "$PWD/key"
        git config gpg.ssh.allowedSignersFile "$PWD/allowed"
        for n in $(seq {RELEASES}); do git tag -s -m m "v$n"; done; git gc -q""",
    )


def bench_history(work: Path) -> None:
    folder, signed, tenth = work / "history", work / "signed", work / "tenth"
    if not folder.exists():
        build_history(folder)
        build_signed_tags(signed)
        sh(work, f"cp -a {folder} {tenth}")
        later = f"$(seq -f v%g {RELEASES // 10 + 1} {RELEASES})"
        sh(tenth, f"git tag -d {later}; git checkout -q v{RELEASES // 10}; git gc -q")
        sh(folder, f"{GATE} hooks install")
    audit = f"{GATE} verify --all >/dev/null"
    took = measure(
        {
            "verify --all": Case(folder, audit),
            "a tenth of them": Case(tenth, audit),
            "git verify-tag": Case(signed, "git verify-tag $(git tag) 2>/dev/null"),
        },
        3,
    )
    faster = took["git verify-tag"] / took["verify --all"]
    growth = took["verify --all"] / took["a tenth of them"]
    print(f"verify --all: {faster:.1f} x faster, {growth:.1f} x a tenth of them")
    back = rewind(folder)
    untag = "git update-ref -d refs/tags/v9999"
    for graph in ("true", "false"):
        sh(folder, f"git config core.commitGraph {graph}")
        took = measure(
            {
                "git": Case(folder, "git describe --tags; git rev-list --count HEAD"),
                "check": Case(folder, f"{GATE} check | grep 'Recorded as'", back),
                "tag": Case(folder, f"{GATE} tag v9999"),
                "hook": Case(folder, "git tag v9999", untag),
                "cleanup": Case(folder, untag),
            }
        )
        for name in ("check", "tag", "hook"):
            print(f"{name}, commit-graph {graph}: {took[name] / took['git']:.1f} x git")
    sh(folder, f"{back}; git config --unset core.commitGraph")


def change_one_percent(reports: Path, rng: random.Random) -> None:
    """Rename 1% of the tests, and change 1% of the files' counts and of the defects."""

    def edit(path: Path, pattern: str, change: Callable[[str], str]) -> None:
        def sometimes(match: re.Match[str]) -> str:
            return change(match[0]) if rng.random() < 0.01 else match[0]

        path.write_text(re.sub(pattern, sometimes, path.read_text()))

    for path in (reports / "junit").iterdir():
        edit(path, '<testcase name="', lambda text: f"{text}n{rng.randrange(1000)}")
    edit(
        reports / "lcov.info",
        "SF:.*",
        lambda text: f"{text}\nDA:{rng.randint(300, 9999)},1",
    )
    edit(
        reports / "defects.csv",
        ",(open|closed),",
        lambda text: ",open," if "closed" in text else ",closed,",
    )


def bench_size(work: Path) -> None:
    shutil.rmtree(work / "size", ignore_errors=True)
    folder, rng = workload(work, "size", 1), random.Random(1)
    for _ in range(DECISIONS):
        sh(folder, "git commit -q --allow-empty -m next")
        change_one_percent(folder / "reports", rng)
        sh(folder, f"{GATE} check --fail-on never | grep 'Recorded as'")
    pack = "git pack-objects --quiet --revs --stdout | wc -c"
    size = int(sh(folder, pack, "\n".join(REFS) + "\n"))
    print(f"packed: {size / DECISIONS / 1000:.1f} kB a decision")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        "check": bench_check,
        "history": bench_history,
        "size": bench_size,
        "tags": bench_old_tags,
        "decisions": bench_decisions,
        "red": bench_red_builds,
        "hooks": bench_hooks,
        "deployments": bench_deployments,
    }
    parts |= {name: partial(compare, name, build) for name, build in BUILDERS.items()}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        raise SystemExit(__doc__)
    work = Path(sys.argv[1]).resolve()
    work.mkdir(parents=True, exist_ok=True)
    config = work / "gitconfig"
    config.write_text("[user]\nname = Bench\nemail = bench@example.com\n")
    os.environ.update(
        GIT_CONFIG_GLOBAL=str(config),
        GIT_CONFIG_NOSYSTEM="1",
        XDG_CONFIG_HOME=str(work),
    )
    for name in sys.argv[2:] or parts:
        parts[name](work)


if __name__ == "__main__":
    main()
