"""The packages of this checkout on a local web server, and a real Gitea."""

import functools
import http.server
import os
import shutil
import socket
import tempfile
import threading
from pathlib import Path

import pytest
from forge import Forge
from shop import CRITERIA, Shop
from support import TOP, Packages, run


def pytest_sessionstart():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        pytest.exit(f"found the network {interfaces}; use tests/pipelines/run", 2)


@pytest.fixture(scope="session")
def folder():
    """Gitea does not run as root, so it must be able to enter this one."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def packages(folder):
    """Of target/debug, unless PACKAGES names an output folder of packaging/build."""
    served = folder / "served"
    if "PACKAGES" in os.environ:
        shutil.copytree(os.environ["PACKAGES"], served)
    else:
        binaries = folder / "stripped"
        binaries.mkdir()
        for name in ["release-gate", "git-release-gate"]:
            run("strip", "-o", binaries / name, TOP / "target/debug" / name)
        target = f"--target={os.uname().machine}-unknown-linux-musl"
        run(TOP / "packaging/build", target, "--binaries", binaries, "--output", served)
    handler = functools.partial(Quiet, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        packages = Packages(served, f"http://127.0.0.1:{server.server_port}")
        packages.install(folder / "bin")
        yield packages
        server.shutdown()


@pytest.fixture(scope="session")
def forge(folder):
    with Forge(folder / "gitea") as forge:
        yield forge


@pytest.fixture
def shop(forge, packages, folder, tmp_path):
    return Shop(forge, packages, folder / "bin", tmp_path)


@pytest.fixture
def workspace(forge, packages, folder, tmp_path):
    """Two projects that are released one by one."""
    return Shop(forge, packages, folder / "bin", tmp_path, projects=["cart", "web"])


@pytest.fixture
def reviewed_shop(forge, packages, folder, tmp_path):
    """A library, each of whose changes needs a reviewer."""
    inputs = CRITERIA["inputs"] | {"reviews": ["reports/reviews.json"]}
    own = {"inputs": inputs, "changes": {"minReviewers": 1}, "environments": {}}
    return Shop(forge, packages, folder / "bin", tmp_path, CRITERIA | own)
