"""Each way to install, from a clean environment."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version
from support import TOP, run

SYSTEM = "/usr/local/bin:/usr/bin:/bin"


def assert_works(folder, packages, home, path=SYSTEM):
    env = {"PATH": f"{folder}:{path}", "HOME": str(home)}
    for command in [["release-gate"], ["git", "release-gate"]]:
        assert packages.version in run(*command, "--version", env=env)
        assert "not in a git repository" in run(
            *command, "status", code=2, cwd=home, env=env
        )
    assert "NOT VERIFIED" in run("release-gate", "demo", cwd=home, env=env)


def install(tmp_path, *arguments, code):
    """With nothing on the PATH but curl, tar and what every Unix has."""
    tools = tmp_path / "tools"
    tools.mkdir()
    basics = ["gzip", "uname", "mktemp", "mkdir", "mv", "rm", "sha256sum"]
    for name in ["sh", "curl", "tar", *basics]:
        (tools / name).symlink_to(shutil.which(name, path=SYSTEM))
    env = {"PATH": str(tools), "HOME": str(tmp_path)}
    return run("sh", TOP / "packaging/install.sh", *arguments, code=code, env=env)


def test_the_script_installs_what_is_pinned(packages, tmp_path):
    install(tmp_path, packages.base, f"v{packages.version}", packages.pin, code=0)
    assert_works(tmp_path / ".local/bin", packages, tmp_path)


@pytest.mark.parametrize("pin", ["0" * 64, ""])
def test_the_script_refuses_another_pin(packages, tmp_path, pin):
    said = install(tmp_path, packages.base, packages.version, pin, code=2)
    assert "the SHA-256 of SHA256SUMS is" in said
    assert not (tmp_path / ".local").exists()


def test_the_script_refuses_a_changed_archive(packages, tmp_path):
    copy = shutil.copytree(packages.folder, tmp_path / packages.folder.name)
    for archive in copy.glob("*.tar.gz"):
        archive.write_bytes(archive.read_bytes() + b"\0")
    said = install(tmp_path, f"file://{tmp_path}", packages.version, code=2)
    assert "the SHA-256 of release-gate-" in said
    assert not (tmp_path / ".local").exists()


def test_the_wheel(packages, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "python")
    pip = [tmp_path / "python/bin/pip", "install", "--no-index"]
    run(*pip, "--find-links", packages.folder, "git-release-gate")
    assert_works(tmp_path / "python/bin", packages, tmp_path)


def test_the_npm_package(packages, tmp_path):
    [launcher] = packages.folder.glob("git-release-gate-[0-9]*.tgz")
    cpu = run("node", "--print", "process.arch").strip()
    [platform] = packages.folder.glob(f"git-release-gate-linux-{cpu}-*.tgz")
    (tmp_path / "package.json").write_text("{}")
    env, programs = {"HOME": str(tmp_path)}, tmp_path / "node_modules/.bin"
    npm = ["npm", "install", "--offline", "--ignore-scripts", "--no-audit"]
    run(*npm, launcher, cwd=tmp_path, env=env)
    assert "is not installed" in run(programs / "release-gate", "--version", code=2)
    run(*npm, platform, cwd=tmp_path, env=env)
    node = shutil.which("node").removesuffix("/node")
    assert_works(programs, packages, tmp_path, f"{SYSTEM}:{node}")

    # The command reports its parent, which is the program behind the launcher.
    waiting = ["run", "--", "sh", "-c", "echo $PPID; exec sleep 20"]
    with subprocess.Popen(
        [programs / "release-gate", *waiting], stdout=subprocess.PIPE, cwd=tmp_path
    ) as job:
        program = int(job.stdout.readline())
        job.terminate()
        assert job.wait(10) == 2
        assert not Path(f"/proc/{program}").exists()


@pytest.mark.parametrize(
    ("version", "spelled"), [("0.3.0-rc.1", "0.3.0rc1"), ("1.0.0", "1.0.0")]
)
def test_a_wheel_spells_its_version_as_pip_does(version, spelled):
    python_version = runpy.run_path(str(TOP / "packaging/build"))["python_version"]
    assert python_version(version) == spelled == str(Version(version))
