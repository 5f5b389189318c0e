"""A project that ran `init --ci`, with the release v1 on Gitea."""

import hashlib
import json
import os
import re
from pathlib import Path

from support import TOP, run

EXTRAS = TOP / "examples/ci/extras"
INSTALLS_IN = {
    "github": ".github/actions/release-gate-install/action.yml",
    "gitlab": ".gitlab-ci.yml",
}
CRITERIA = {
    "inputs": {
        "junit": ["reports/run.xml", "out/.results/*.xml"],
        "packs": ["unit", "integration"],
    },
    "tests": {"minPassRate": 100},
    "baseline": {"maxNewFailures": 0},
    "commands": [{"run": './run-tests "$LEG"', "output": "reports/run.xml"}],
    "environments": {"staging": {}, "production": {"after": ["staging"]}},
}

# A file such as `fail-unit` says how that leg goes. The report lies in a hidden folder of its own.
RUN_TESTS = """#!/bin/sh
if [ -e "lose-$1" ]; then rm -rf .git; exit 1; fi
if [ -e "fail-$1" ]; then result='<failure/>'; fi
mkdir -p out/.results
echo "<testsuite name='$1'><testcase classname='cart' name='$1'>$result</testcase></testsuite>" > out/.results/a.xml
[ -z "$result" ]
"""


class Shop:
    def __init__(self, forge, packages, programs, home, criteria=CRITERIA, projects=()):
        self.forge, self.packages, self.home = forge, packages, home
        self.programs, self.clone = programs, home / "clone"
        self.name = forge.new_repository()
        self.env = {"HOME": str(home), "PATH": f"{programs}:{os.environ['PATH']}"}
        self.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", forge.address(self.name, "team"))
        self.write(".gitignore", "reports\nout\n.gitlab-ci-local\n")
        self.write("run-tests", RUN_TESTS)
        deploy = f'[ -z "$RELEASE_GATE_KEY" ] && cp dist/source.tar {home}/deployed\n'
        self.write("deploy", f"#!/bin/sh\n{deploy}")
        self.write(".release-gate/criteria.json", json.dumps(criteria))
        for project in projects:
            self.write(f"{project}/code", "x\n")
            own = {"release": {"tags": f"{project}-v*"}, "paths": [f"{project}/**"]}
            self.write(f".release-gate/projects/{project}.json", json.dumps(own))
        roles = {"ci": "decide", "forge": "delegate", "qa": "approve,override"}
        for name, role in roles.items():
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name)
            self.gate("signers", "add", name, home / name, "--role", role)
        self.gate("signers", "add", "pat", "--role", "approve,override")
        self.keys = {name: self.set_up_ci(name) for name in ["github", "gitlab"]}
        self.root = self.commit()
        self.release_first()

    def set_up_ci(self, name):
        """Fills in the archive, as `init` says to. Returns the text of CI's key."""
        said = self.gate("init", "--ci", name)
        [archive] = self.packages.folder.glob("release-gate-*.tar.gz")
        sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
        address = f"{self.packages.base}/{archive.parent.name}/{archive.name}"
        file = self.clone / INSTALLS_IN[name]
        text = re.sub(r"https://example.com/\S+", address, file.read_text())
        file.write_text(re.sub(r'(?i)(sha256(: |=))""', rf'\1"{sha256}"', text))
        return Path(re.search(r"Made the key (\S+),", said)[1]).read_text()

    def add_extra(self, script):
        self.write(f".github/scripts/{script}", (EXTRAS / script).read_text())

    def release_first(self):
        self.write("reports/reviews.json", "[]")
        for leg in ["unit", "integration"]:
            run("release-gate", "run", cwd=self.clone, env=self.env | {"LEG": leg})
            self.gate("pack", self.home / "packs" / leg)
        self.gate("check", "--pack", self.home / "packs", "--key", self.home / "ci")
        self.gate("tag", "v1", "--push", "--key", self.home / "ci")
        self.gate("sync", "--protect")
        self.git("clean", "-fdx")
        self.forge.finish_queues()

    def write(self, path, text):
        path = self.clone / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)

    def git(self, *words, code=0):
        return run("git", *words, code=code, cwd=self.clone, env=self.env).strip()

    def gate(self, *words, code=0):
        return run("release-gate", *words, code=code, cwd=self.clone, env=self.env)

    def commit(self, *markers):
        for name in markers:
            self.write(name, "x\n")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def push(self, *markers):
        commit = self.commit(*markers)
        self.git("push", "origin", "HEAD")
        return commit

    def key(self, name):
        return (self.home / name).read_text()

    def sign_in_own_clone(self, action):
        self.gate("sync")
        self.gate(action, "--key", self.home / "qa", "--reason", "Looked at it.")
        self.gate("sync")

    def status(self, code):
        self.gate("sync", "--fetch")
        return self.gate("status", code=code)

    def assert_released(self, outcome, *sign_offs):
        self.gate("sync", "--fetch")
        build = ["--artifact", self.home / "deployed"]
        [audit] = json.loads(self.gate("verify", "v2", *build, "--format=json"))[
            "releases"
        ]
        assert (audit["tag"], audit["outcome"]) == ("v2", outcome)
        assert audit["releaseRecord"]
        signed = [(each["signer"], each["delegate"]) for each in audit["signOffs"]]
        assert signed == list(sign_offs)
        places = json.loads(self.gate("deployed", "--format=json"))["environments"]
        assert [place["running"]["tag"] for place in places] == ["v2"] * len(places)
        return audit

    def assert_only_web_is_released(self):
        self.gate("sync", "--fetch")
        self.gate("verify", "web-v1", "--artifact", self.home / "deployed")
        self.gate("status", "--project", "cart")
        assert "cart-" not in self.git("ls-remote", "--tags", "origin")

    def assert_not_released(self):
        assert "v2" not in self.git("ls-remote", "--tags", "origin")
        assert not (self.home / "deployed").exists()
