"""A project that copied the examples, with the release v1 on Gitea."""

import json
import os
import shutil

from support import TOP, run

CRITERIA = {
    "inputs": {
        "junit": ["reports/run.xml", "out/.results/*.xml"],
        "packs": ["unit", "integration"],
    },
    "tests": {"minPassRate": 100},
    "baseline": {"maxNewFailures": 0},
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
    def __init__(self, forge, packages, programs, home):
        self.forge, self.packages, self.home = forge, packages, home
        self.programs, self.clone = programs, home / "clone"
        self.name = forge.new_repository()
        self.env = {"HOME": str(home), "PATH": f"{programs}:{os.environ['PATH']}"}
        self.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", forge.address(self.name, "team"))
        self.copy_examples()
        self.write(".gitignore", "reports\nout\n.gitlab-ci-local\n")
        self.write("run-tests", RUN_TESTS)
        self.write("build", "#!/bin/sh\nmkdir dist; git rev-parse HEAD > dist/shop\n")
        self.write("deploy", f"#!/bin/sh\ncp dist/shop {home}/deployed\n")
        self.write(".release-gate/criteria.json", json.dumps(CRITERIA))
        roles = {"ci": "decide", "forge": "delegate", "qa": "approve,override"}
        for name, role in roles.items():
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name)
            self.gate("signers", "add", name, home / name, "--role", role)
        self.gate("signers", "add", "pat", "--role", "approve,override")
        self.commit()
        self.release_first()

    def copy_examples(self):
        """As docs/ci.md says."""
        install = self.clone / ".github/actions/install-release-gate"
        shutil.copytree(TOP / "examples/ci/github", self.clone / ".github")
        shutil.copy(TOP / "examples/ci/gitlab-ci.yml", self.clone / ".gitlab-ci.yml")
        for folder in [install, self.clone / ".gitlab"]:
            folder.mkdir(exist_ok=True)
            shutil.copy(TOP / "packaging/install.sh", folder)
        for file in [install / "action.yml", self.clone / ".gitlab-ci.yml"]:
            text = file.read_text().replace('""', f'"{self.packages.pin}"')
            text = text.replace("https://example.com/release-gate", self.packages.base)
            file.write_text(text.replace("0.0.0", self.packages.version))

    def release_first(self):
        for leg in ["unit", "integration"]:
            wrapper = ["run", "--name=tests", "--output=reports/run.xml", "--"]
            self.gate(*wrapper, "./run-tests", leg)
            self.gate("pack", self.home / "packs" / leg)
        self.gate("check", "--pack", self.home / "packs", "--key", self.home / "ci")
        self.gate("tag", "v1", "--push", "--key", self.home / "ci")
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
        return audit

    def assert_not_released(self):
        assert "v2" not in self.git("ls-remote", "--tags", "origin")
        assert not (self.home / "deployed").exists()
