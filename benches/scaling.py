"""Each kind of work at a usual size, and at ten times that."""

from __future__ import annotations

import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from growth import new_repository
from harness import GATE, Case, adopt, commit_header, commits, peak_megabytes, sh
from harness import cpu_medians as timed

# Builds a repository of this size, and returns the commands to time there.
Builder = Callable[[Path, int], dict[str, str]]
WORDS = ["cart", "order", "price", "stock", "user", "mail", "tax", "refund", "search"]
TESTS = {"junit": ["reports/*.xml"]}
PREVIEW = f"{GATE} check --dry-run"


def write(folder: Path, path: str, text: str) -> None:
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(text)


def names(count: int) -> list[str]:
    rng = random.Random(count)
    return [f"{rng.choice(WORDS)}_{rng.choice(WORDS)}{n}" for n in range(count)]


def junit(classes: list[str], each: int, body: str = "") -> str:
    cases = (
        f'<testcase classname="shop.{name}" name="case{n}">{body}</testcase>\n'
        for name in classes
        for n in range(each)
    )
    return f"<testsuite>{''.join(cases)}</testsuite>"


def commit(folder: Path) -> None:
    sh(folder, "git add -A; git commit -q --allow-empty -m next")


def start(folder: Path, criteria: dict[str, Any]) -> None:
    write(folder, ".gitignore", "reports\n")
    commit(folder)
    adopt(folder, {"inputs": TESTS, "tests": {"minPassRate": 100}} | criteria)
    write(folder, "reports/a.xml", junit(["a"], 20))


def projects(folder: Path, scale: int) -> dict[str, str]:
    packages = names(20 * scale)
    write(folder, ".gitignore", "reports\n")
    write(folder, "package.json", '{"private": true, "workspaces": ["packages/*"]}')

    def edit(text: str) -> None:
        for name in packages:
            manifest = {"name": name, "version": "1.0.0"}
            write(folder, f"packages/{name}/package.json", json.dumps(manifest))
            for number in range(5):
                source = f"// {name} {text if number == 0 else ''}\n"
                write(folder, f"packages/{name}/src/{number}.js", source)
        commit(folder)

    def test() -> None:
        for name in packages:
            write(folder, f"packages/{name}/reports/junit.xml", junit([name], 20))
            lcov = f"SF:packages/{name}/src/0.js\nDA:1,1\nend_of_record\n"
            write(folder, f"packages/{name}/reports/lcov.info", lcov)

    edit("first")
    sh(folder, "; ".join(f"git tag {name}@1.0.0" for name in packages))
    test()
    sh(folder, f"{GATE} init")
    edit("second")
    test()
    fresh = "git for-each-ref --format='delete %(refname)' refs/notes 'refs/release*/*'"
    forget = f"{fresh} | git update-ref --stdin"
    return {"check --all-projects": f"{forget}; {GATE} check --all-projects"}


def risks(folder: Path, scale: int) -> dict[str, str]:
    classes = names(100 * scale)
    listed = [
        {"id": name, "always": True, "tests": [f"shop.{name}", f"*{name} > case1"]}
        for name in classes
    ]
    start(folder, {"risks": listed})
    write(folder, "reports/a.xml", junit(classes, 50))
    sh(folder, f"{GATE} check")
    return {"check": PREVIEW, "status": f"{GATE} status"}


def risk_paths(folder: Path, scale: int) -> dict[str, str]:
    modules = names(100 * scale)
    listed = [
        {"id": name, "paths": [f"src/{name}/**/*.c"], "tests": ["shop.a"]}
        for name in modules
    ]
    for name in modules:
        for number in range(10):
            write(folder, f"src/{name}/{number}.c", name)
    start(folder, {"risks": listed})
    return {"check": PREVIEW}


def accepted_tests(folder: Path, scale: int) -> dict[str, str]:
    classes = names(200 * scale)
    reason = {"ticket": "SHOP-1", "reason": "Known."}
    accepted = [{"test": f"shop.{name} > *"} | reason for name in classes]
    start(folder, {"tests": {"minPassRate": 100, "accepted": accepted}})
    write(folder, "reports/b.xml", junit(classes, 10, "<failure/>"))
    return {"check": PREVIEW}


def accepted_findings(folder: Path, scale: int) -> dict[str, str]:
    rules = names(200 * scale)
    accepted = [{"rule": r, "ticket": "SHOP-1", "reason": "Known."} for r in rules]
    findings = {"max": {"error": 0}, "accepted": accepted}
    inputs = TESTS | {"findings": ["reports/*.sarif"]}
    start(folder, {"inputs": inputs, "findings": findings})
    results = [
        {"ruleId": rule, "level": "error", "message": {"text": f"At {n}."}}
        for rule in rules
        for n in range(10)
    ]
    run = {"tool": {"driver": {"name": "scan"}}, "results": results}
    write(folder, "reports/a.sarif", json.dumps({"version": "2.1.0", "runs": [run]}))
    return {"check": PREVIEW}


def nightly(name: str) -> Builder:
    def build(folder: Path, scale: int) -> dict[str, str]:
        start(folder, {})
        sh(folder, f"{GATE} check; {GATE} tag v1.0.0")
        head = sh(folder, "git rev-parse HEAD").strip()
        stream = commits("refs/heads/main", 1000 * scale, head)
        sh(folder, "git fast-import --quiet; git reset -q --hard", stream)
        made = sh(folder, f"git rev-list --reverse {head}..").split()
        tags = (f"create refs/tags/{name}{n + 1} {c}\n" for n, c in enumerate(made))
        sh(folder, "git update-ref --stdin; git gc -q", "".join(tags))
        commit(folder)
        write(folder, "reports/a.xml", junit(["a"], 20))
        after = folder.with_suffix(".after")
        shutil.rmtree(after, ignore_errors=True)
        shutil.copytree(folder, after)
        sh(
            after,
            f"{GATE} check --fail-on never; {GATE} approve --reason 'It was seen.'",
        )
        sh(after, f"{GATE} tag v2.0.0")
        commit(after)
        write(after, "reports/a.xml", junit(["a"], 20))
        check = "check --dry-run --fail-on never"
        return {"check": f"{GATE} {check}", "check after": f"{GATE} -C {after} {check}"}

    return build


def contents(folder: Path, scale: int) -> dict[str, str]:
    """Ten releases, each with reviewed commits, packages and manual tests."""
    files = {"reviews": ["reports/reviews.json"], "sbom": ["reports/sbom.json"]}
    criteria = {
        "inputs": TESTS | files | {"manual": ["reports/manual.csv"]},
        "changes": {"minReviewers": 1},
        "packages": {"allowedLicenses": ["MIT"]},
        "manual": {"minPassRate": 100},
    }
    start(folder, criteria)
    for release in range(10):
        head = sh(folder, "git rev-parse HEAD").strip()
        stream = commits("refs/heads/main", 50 * scale, head)
        sh(folder, "git fast-import --quiet; git reset -q --hard", stream)
        made = sh(folder, f"git rev-list {head}..").split()
        write(folder, "reports/reviews.json", json.dumps(list(map(pull, made))))
        licences = [{"expression": "MIT OR Apache-2.0"}]
        listed = [
            {
                "purl": f"pkg:npm/{name}@1.{release * (n % 20 == 0)}",
                "licenses": licences,
            }
            for n, name in enumerate(names(500 * scale))
        ]
        sbom = {"bomFormat": "CycloneDX", "components": listed}
        write(folder, "reports/sbom.json", json.dumps(sbom))
        rows = "".join(f"{name},pass\n" for name in names(200 * scale))
        write(folder, "reports/manual.csv", f"ID,Result\n{rows}")
        write(folder, "reports/a.xml", junit(names(20 * scale), 50))
        sh(folder, f"{GATE} check; {GATE} tag v{release}.0")
    commands = [
        "report v9.0",
        "report v9.0 --since v0.0 --format html",
        "report v9.0 --format markdown",
        "contains pkg:npm/left-pad",
        "verify --all --changes --format csv",
        "verify v9.0 --write-sbom /dev/null",
        "log --format html",
    ]
    tools = {f"MCP {n}": over_mcp(n) for n in ("evaluate_release", "report_release")}
    return {"check": PREVIEW} | {each: f"{GATE} {each}" for each in commands} | tools


def sheets(folder: Path, scale: int) -> dict[str, str]:
    """Manual tests in a workbook, with the fewest files that one can have."""
    inputs = TESTS | {"manual": ["reports/manual.xlsx"]}
    start(folder, {"inputs": inputs, "manual": {"minPassRate": 100}})
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
    table = [("ID", "Result")] + [(name, "pass") for name in names(2000 * scale)]
    rows = "".join(f"<row>{''.join(map(cell.format, row))}</row>" for row in table)
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="{}" Target="{}"/></Relationships>'
    sheet = '<sheet name="Tests" sheetId="1" r:id="a"/>'
    files = {
        "_rels/.rels": link.format(f"{kinds}/officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets>{sheet}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": link.format(f"{kinds}/worksheet", "sheet.xml"),
        "xl/sheet.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with ZipFile(folder / "reports/manual.xlsx", "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return {"check": PREVIEW}


def pull(commit: str) -> dict[str, Any]:
    """It was merged by a fast-forward."""
    pointer = {"oid": commit}
    review = {"author": {"login": "bo"}, "authorAssociation": "MEMBER"}
    return {
        "number": int(commit[:7], 16),
        "author": {"login": "ann"},
        "headRefOid": commit,
        "mergeCommit": pointer,
        "commits": [pointer],
        "reviews": [review | {"state": "APPROVED", "commit": pointer}],
    }


def over_mcp(tool: str) -> str:
    client = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello = client | {"clientInfo": {"name": "bench", "version": "1"}}
    messages: list[dict[str, Any]] = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": {}}},
    ]
    lines = "\n".join(json.dumps({"jsonrpc": "2.0"} | each) for each in messages)
    return f"{GATE} mcp <<'END' | grep -q 'isError.:false'\n{lines}\nEND"


def compare(name: str, build: Builder, work: Path) -> None:
    cases = {}
    for scale in (1, 10):
        folder = work / f"{name}-{scale}"
        new_repository(folder)
        for label, command in build(folder, scale).items():
            cases[label, scale] = Case(folder, command)
    took = timed(cases, 3)
    for label in (label for label, scale in cases if scale == 1):
        small, large = took[label, 1], took[label, 10]
        size = peak_megabytes(cases[label, 10])
        growth = f"{large / small:.1f} x, {size} MB"
        print(f"{name}: {label}: {small:.3f} s, then {large:.3f} s: {growth}")


def bench_hooks(work: Path) -> None:
    """Git's own commands with our hook, against a hook that does nothing."""
    origin = work / "hooks-origin"
    new_repository(origin)
    start(origin, {})
    head = sh(origin, "git rev-parse HEAD").strip()
    sh(origin, "git fast-import --quiet", commits("refs/heads/topic", 100, head))
    tags = "".join(f"create refs/tags/build-{n} {head}\n" for n in range(1000))
    sh(origin, "git update-ref --stdin", tags)
    sh(
        origin,
        "git fast-import --quiet",
        f"{commit_header('refs/heads/main', 0)}from {head}\n",
    )
    untag = "git tag -l --format='delete %(refname)' | git -c core.hooksPath=/dev/null update-ref --stdin"
    steps = {
        "fetch": ("git fetch -q --tags", untag),
        "gc": (
            "git gc -q",
            f"{untag}; git -c core.hooksPath=/dev/null fetch -q --tags",
        ),
        "rebase": ("git rebase -q main", "git switch -q -C topic origin/topic"),
    }
    cases = {}
    for hook in ("empty", "ours"):
        folder = work / f"hooks-{hook}"
        sh(work, f"rm -rf {folder}; git clone -q --no-tags {origin} {folder}")
        if hook == "ours":
            sh(folder, f"{GATE} hooks install")
        else:
            write(folder, ".git/hooks/reference-transaction", "#!/bin/sh\n")
            sh(folder, "chmod +x .git/hooks/reference-transaction")
        for label, (command, reset) in steps.items():
            cases[label, hook] = Case(folder, command, reset)
    took = timed(cases, 3)
    for label in steps:
        ours, empty = took[label, "ours"], took[label, "empty"]
        print(f"git {label}: {ours:.2f} s, {ours / empty:.2f} x an empty hook")


BUILDERS: dict[str, Builder] = {
    "projects": projects,
    "risks": risks,
    "paths": risk_paths,
    "accepted-tests": accepted_tests,
    "accepted-findings": accepted_findings,
    "nightly": nightly("v1.1.0-nightly."),
    "ungated": nightly("v1.0."),
    "contents": contents,
    "sheets": sheets,
}
