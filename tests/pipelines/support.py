import hashlib
import os
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def run(*command, code=0, env=None, **options):
    """Returns both streams. With `code=None`, returns the finished process."""
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | (env or {}),
        text=True,
        timeout=120,
        check=False,
        **options,
    )
    if code is None:
        return done
    assert done.returncode == code, done.stdout
    return done.stdout


class Packages:
    """A release on a web server."""

    def __init__(self, served, base):
        self.served, self.base = served, base
        [self.folder] = served.glob("v*")
        self.version = self.folder.name[1:]
        self.pin = hashlib.sha256((self.folder / "SHA256SUMS").read_bytes()).hexdigest()

    def install(self, folder):
        script = TOP / "packaging/install.sh"
        env = {"RELEASE_GATE_DIR": str(folder)}
        run("sh", script, self.base, self.version, self.pin, env=env)
