"""Compares this version's audit with that of 0.2.0, on random honest histories that the old versions wrote.

    old_histories.py make FOLDER FROM..TO PROGRAM_0_1_0 PROGRAM_0_2_0
    old_histories.py compare FOLDER PROGRAM
    old_histories.py upgrade PROGRAM_0_2_0 PROGRAM

`make` leaves a bundle and the audit of 0.2.0 for each seed. `compare` exits 1 if a release that verified no longer
does, also after the ledger has started, and counts every other change of state. `upgrade` moves CI, an approver and
the server to this version one at a time, in each order, and releases and withdraws after each step.
"""

import base64
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from functools import cache
from pathlib import Path

REASON = ["--reason", "Reviewed with the team."]
CRITERIA = ".release-gate/criteria.json"
SIGNERS = ".release-gate/signers.json"
KEYS = tempfile.TemporaryDirectory()


def ssh_strings(*parts):
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


@cache
def key(name):
    """The path and the public line of the key that the Rust tests derive from the same name."""
    seed = name.encode().ljust(32, b"\0")
    der = bytes.fromhex("302e020100300506032b657004220420") + seed
    command = ["openssl", "pkey", "-inform", "DER", "-pubout", "-outform", "DER"]
    point = subprocess.run(command, input=der, capture_output=True, check=True).stdout[
        -32:
    ]
    public = ssh_strings(b"ssh-ed25519", point)
    secret = bytes(8) + public + ssh_strings(seed + point, b"")
    secret += bytes(range(1, 1 + -len(secret) % 8))
    blob = (
        b"openssh-key-v1\0"
        + ssh_strings(b"none", b"none", b"")
        + b"\0\0\0\1"
        + ssh_strings(public, secret)
    )
    label = "OPENSSH PRIVATE KEY"
    path = Path(KEYS.name, name)
    path.write_text(
        f"-----BEGIN {label}-----\n{textwrap.fill(base64.b64encode(blob).decode(), 70)}\n-----END {label}-----\n"
    )
    path.chmod(0o600)
    return str(path), f"ssh-ed25519 {base64.b64encode(public).decode()}"


class Repository:
    def __init__(self, folder, program):
        self.folder, self.program = Path(folder), program
        self.git("init", "--initial-branch=main", "--template=")

    def run(self, *arguments):
        people = {
            f"GIT_{who}_{what}": "dev"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": KEYS.name,
            "GIT_CONFIG_NOSYSTEM": "1",
        } | people
        return subprocess.run(
            arguments,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def git(self, *arguments):
        return self.run("git", *arguments).stdout.strip()

    def gate(self, *arguments, by=None):
        return self.run(
            self.program, *arguments, *(["--key", key(by)[0]] if by else [])
        )

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            content if isinstance(content, str) else json.dumps(content, indent=1)
        )

    def read(self, path):
        return json.loads((self.folder / path).read_text())

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", str(random.random()))

    def sign_with(self, ci, people):
        roles = {f"ci{ci}": ["decide"]} | {
            f"{name}{people}": ["approve", "override"] for name in ("qa", "lead")
        }
        entries = [
            {"name": name, "key": key(name)[1], "roles": own}
            for name, own in roles.items()
        ]
        self.write(SIGNERS, {"signers": entries})

    def signers(self):
        return [entry["name"] for entry in self.read(SIGNERS)["signers"]]

    def tests(self, passed=10, failed=0):
        cases = [f'<testcase classname="C" name="t{n}"/>' for n in range(passed)]
        cases += [
            f'<testcase classname="C" name="f{n}"><failure/></testcase>'
            for n in range(failed)
        ]
        self.write(
            "reports/junit.xml", f'<testsuite name="s">{"".join(cases)}</testsuite>'
        )

    def audit(self):
        done = self.gate("verify", "--all", "--format", "json")
        fields = ("tag", "state", "outcome", "record", "replayedFrom")
        return [
            {field: release[field] for field in fields}
            | {"signOffs": [each["record"] for each in release["signOffs"]]}
            for release in (json.loads(done.stdout)["releases"] if done.stdout else [])
        ]

    def freeze(self, stem):
        self.git("switch", "--force", "main")
        self.git(
            "bundle",
            "create",
            f"{stem}.bundle",
            "--exclude=refs/release-gate-backup/*",
            "--all",
        )
        Path(f"{stem}.json").write_text(json.dumps(self.audit(), indent=1) + "\n")


class Team(Repository):
    """It does only what the manual of its version says, and signs whatever it is asked to."""

    def __init__(self, folder, programs):
        super().__init__(folder, programs[0] if random.random() < 0.3 else programs[1])
        self.newest_program = programs[1]
        self.minor, self.patch, self.ci, self.people, self.prefix = 0, 0, 0, 0, "v"
        self.released, self.skipped, self.branches, self.withdrawn = [], [], [], []
        self.write(".gitignore", "reports/\n")
        self.write("VERSION", "0.0.0\n")
        self.commit()
        if random.random() < 0.4:
            self.git("tag", "v0.9.0")
        self.write(
            CRITERIA,
            {"inputs": {"junit": ["reports/*.xml"]}, "tests": {"minPassRate": 100}},
        )
        self.sign_with(0, 0)
        self.commit()

    def is_newest(self):
        return self.program == self.newest_program

    def decide(self, *options, failed=0):
        self.tests(passed=random.choice([10, 10, 10, 9]), failed=failed)
        verdict = self.gate("check", *options, by=self.signers()[0]).returncode
        for people in range(self.people, -1, -1) if verdict in (1, 3) else []:
            for name in ("qa", "lead"):
                for action in ["approve", "override"][: 2 if verdict == 1 else 1]:
                    self.gate(action, *options, *REASON, by=f"{name}{people}")
                if self.gate("status", *options).returncode == 0:
                    return

    def tag(self, name, revision="HEAD"):
        way = random.choice(["key", "key", "keyless", "hand"])
        if way == "hand" and self.gate("status", revision).returncode == 0:
            self.git("tag", name, revision)
        else:
            self.gate(
                "tag",
                name,
                revision,
                by=self.signers()[0] if way == "key" and self.is_newest() else None,
            )
        if self.git("tag", "--list", name):
            self.released.append(name)

    def next_name(self):
        self.minor += 1
        return f"{self.prefix}1.{self.minor}.0"

    def work(self):
        self.write("code", str(random.random()))
        self.commit()

    def release(self):
        self.work()
        self.decide(failed=random.random() < 0.15)
        self.tag(self.next_name())

    def edit_criteria(self):
        criteria = self.read(CRITERIA)
        edits = [
            {"tests": {"minPassRate": random.choice([50, 90, 100])}},
            {"baseline": {"maxMissingShare": random.choice([0, 50])}},
            {"approvals": {"required": random.choice([1, 2])}},
        ]
        if self.is_newest():
            edits += [
                {"approvals": {"always": True}},
                {"release": criteria.get("release", {}) | {"bump": ["VERSION"]}},
            ]
        self.write(CRITERIA, criteria | random.choice(edits))
        self.release()

    def change_prefix(self):
        criteria = self.read(CRITERIA)
        self.prefix = "r"
        self.write(
            CRITERIA,
            criteria | {"release": criteria.get("release", {}) | {"tags": "r[0-9]*"}},
        )
        self.release()

    def rotate(self):
        self.ci += random.random() < 0.6
        self.people += random.random() < 0.6
        self.sign_with(self.ci, self.people)
        self.release()

    def bump(self):
        self.work()
        self.decide()
        name = self.next_name()
        self.write("VERSION", f"{name[1:]}\n")
        self.commit()
        self.tag(name)
        self.write("VERSION", "0.0.0\n")

    def check_only(self):
        self.work()
        self.decide(failed=random.random() < 0.2)
        self.skipped.append((self.next_name(), self.git("rev-parse", "HEAD")))

    def tag_late(self):
        if self.skipped:
            self.tag(*self.skipped.pop())

    def tag_ungated(self):
        self.work()
        self.git("tag", self.next_name())

    def hotfix(self):
        bases = [name for name in self.released if name[0] in "vr"]
        if not bases:
            return
        base = random.choice(bases)
        self.patch += 1
        self.git("switch", "--discard-changes", "--create", f"fix-{self.patch}", base)
        self.write("VERSION", "0.0.0\n")
        if self.signers()[0] != f"ci{self.ci}" or random.random() < 0.3:
            self.sign_with(self.ci, self.people)
        self.write(f"fix-{self.patch}", "")
        self.commit()
        self.decide()
        self.tag(f"{base.rsplit('.', 1)[0]}.{self.patch}")
        self.branches.append(f"fix-{self.patch}")
        self.git("switch", "main")

    def merge(self):
        if self.branches:
            self.commit()
            self.git("merge", "--strategy=ours", "--no-edit", self.branches.pop())
            self.release()

    def withdraw(self):
        if self.released:
            self.withdrawn.append(random.choice(self.released))
            self.gate("withdraw", self.withdrawn[-1], *REASON, by=f"qa{self.people}")

    def lift(self):
        if self.withdrawn:
            self.gate(
                "override", self.withdrawn.pop(), *REASON, by=f"lead{self.people}"
            )

    def name_again(self):
        if self.released:
            self.git(
                "tag",
                random.choice([f"{self.prefix}1", f"{self.released[-1]}-jre"]),
                self.released[-1],
            )

    def delete_tag(self):
        if len(self.released) > 1:
            self.git(
                "tag",
                "--delete",
                self.released.pop(random.randrange(len(self.released) - 1)),
            )

    def release_other_project(self):
        self.write(
            ".release-gate/projects/api.json", {"release": {"tags": "api-[0-9]*"}}
        )
        self.work()
        self.decide("--project", "api")
        self.tag(f"api-{self.next_name()[1:]}")

    def upgrade(self):
        self.program = self.newest_program

    def play(self):
        common = [
            self.release,
            self.edit_criteria,
            self.rotate,
            self.hotfix,
            self.check_only,
            self.upgrade,
        ] * 3
        usual = [
            self.bump,
            self.tag_late,
            self.merge,
            self.withdraw,
            self.lift,
            self.release_other_project,
        ] * 2
        rare = [self.tag_ungated, self.name_again, self.delete_tag, self.change_prefix]
        for _ in range(random.randint(4, 14)):
            random.choice(common + usual + rare)()
        self.upgrade()


def make(folder, seeds, *programs):
    for seed in range(*map(int, seeds.split(".."))):
        random.seed(seed)
        with tempfile.TemporaryDirectory() as scratch:
            team = Team(scratch, programs)
            team.play()
            team.freeze(Path(folder, str(seed)).absolute())


def changes(then, repository):
    now = {release["tag"]: release for release in repository.audit()}
    for release in then:
        found = now.pop(release["tag"], {"state": "absent"})
        if found["state"] != release["state"]:
            yield release["tag"], f"{release['state']} -> {found['state']}"
        elif release["state"] == "verified" and found != release:
            yield release["tag"], "verified, on other records"
    yield from ((tag, f"absent -> {release['state']}") for tag, release in now.items())


def compare(folder, program):
    tally = Counter()
    for bundle in sorted(Path(folder).absolute().glob("*.bundle")):
        then = json.loads(bundle.with_suffix(".json").read_text())
        tally.update(
            histories=1,
            verified=sum(release["state"] == "verified" for release in then),
        )
        with tempfile.TemporaryDirectory() as scratch:
            repository = Repository(scratch, program)
            repository.git("fetch", "--update-head-ok", bundle, "refs/*:refs/*")
            repository.git("reset", "--hard", "main")
            found = set(changes(then, repository))
            repository.commit()
            repository.tests()
            repository.gate("check", by=repository.signers()[0])
            tally["ledgers started"] += bool(
                repository.git("for-each-ref", "refs/release-gate/ledger")
            )
            for tag, change in sorted(found | set(changes(then, repository))):
                print(bundle.stem, tag, change)
                tally[change] += 1
    print(dict(tally))
    sys.exit(any(change.startswith("verified ->") for change in tally))


def upgrade_in_order(folder, order, old, new):
    """Gives a line for each stage. A stage may stop only by asking for an upgrade, and no release may be lost."""
    (folder / "server").mkdir()
    server = Repository(folder / "server", old)
    server.git("init", "--bare", "--initial-branch=main", "bare")
    machines = {"server": server}
    for name in ("ci", "qa", "auditor"):
        (folder / name).mkdir()
        machines[name] = Repository(folder / name, new if name == "auditor" else old)
        machines[name].git("remote", "add", "origin", folder / "server/bare")
    ci, qa, auditor = machines["ci"], machines["qa"], machines["auditor"]
    ci.write(".gitignore", "reports/\n")
    ci.write(
        CRITERIA,
        {
            "inputs": {"junit": ["reports"]},
            "tests": {"minPassRate": 100},
            "approvals": {"always": True},
        },
    )
    ci.sign_with(0, 0)
    expected = {}
    for stage, upgraded in enumerate([None, *order]):
        if upgraded:
            machines[upgraded].program = new
        server.run(server.program, "-C", "bare", "hooks", "install", "--server")
        for tag in (f"v{stage}.0.0", f"v{stage}.1.0"):
            ci.write("code", tag)
            ci.commit()
            ci.git("push", "origin", "main")
            ci.tests()
            qa.git("pull", "origin", "main")
            steps = [
                ci.gate("sync"),
                ci.gate("check", "--fail-on", "never", by="ci0"),
                ci.gate("sync"),
                qa.gate("sync"),
            ]
            steps += [
                qa.gate("approve", *REASON, by="qa0"),
                qa.gate("sync"),
                ci.gate("tag", tag, "--push", by="ci0"),
            ]
            stop = next(
                (step.stdout + step.stderr for step in steps if step.returncode), None
            )
            assert stop is None or "needs-upgrade" in stop, f"{order}, {tag}: {stop}"
            if stop:
                ci.git("tag", "--delete", tag)
            else:
                expected[tag] = "verified"
        if not stop:
            qa.gate("sync")
            assert (
                qa.gate("withdraw", tag, *REASON, by="qa0").returncode
                == qa.gate("sync").returncode
                == 0
            )
            expected[tag] = "withdrawn"
        auditor.git("pull", "origin", "main")
        auditor.gate("sync", "--fetch")
        assert {
            release["tag"]: release["state"] for release in auditor.audit()
        } == expected, (order, auditor.audit())
        yield f"{upgraded or 'nothing'}: {'asks for an upgrade' if stop else 'releases'}"
    assert not stop


def upgrade(old, new):
    for order in itertools.permutations(("server", "qa", "ci")):
        with tempfile.TemporaryDirectory() as scratch:
            print("; ".join(upgrade_in_order(Path(scratch), order, old, new)))


if __name__ == "__main__":
    {"make": make, "compare": compare, "upgrade": upgrade}[sys.argv[1]](*sys.argv[2:])
