"""A real Gitea on loopback."""

import base64
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request

from support import run

PASSWORD = "only-for-these-tests"
SETTINGS = """
RUN_USER = nobody
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[repository]
ROOT = {folder}/repositories
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
"""


class Forge:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}"
        folder.mkdir()
        shutil.copy(shutil.which("gitea"), folder / "gitea")
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=self.port))
        run("chown", "-R", "nobody", folder)
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(folder)}
        self.env["USER"] = "nobody"
        self.command = [folder / "gitea", "--config", folder / "app.ini"]
        self.repositories = 0

    def as_its_user(self, *command, **options):
        return run(*command, env=self.env, user="nobody", cwd=self.folder, **options)

    def __enter__(self):
        self.as_its_user(*self.command, "migrate")
        for name in ["team", "bot", "stranger"]:
            options = [f"--username={name}", f"--password={PASSWORD}"]
            options += [f"--email={name}@example.com", "--must-change-password=false"]
            self.as_its_user(*self.command, "admin", "user", "create", *options)
        self.process = subprocess.Popen(
            [*self.command, "web"], env=self.env, user="nobody", cwd=self.folder
        )
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    break
            time.sleep(0.1)
        self.tokens = {name: self.token(name, "write") for name in ["team", "stranger"]}
        self.tokens |= {level: self.token("bot", level) for level in ["read", "write"]}
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def token(self, user, level):
        scopes = [f"{level}:{area}" for area in ["repository", "issue", "user"]]
        body = {"name": os.urandom(4).hex(), "scopes": scopes}
        return self.api("POST", f"users/{user}/tokens", body, user)["sha1"]

    def api(self, method, path, body=None, user="team"):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Basic {login}", "Content-Type": "application/json"},
            method=method,
        )
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")

    def finish_queues(self):
        """Gitea takes note of a push in the background."""
        self.as_its_user(*self.command, "manager", "flush-queues")

    def new_repository(self):
        self.repositories += 1
        name = f"shop{self.repositories}"
        self.api("POST", "user/repos", {"name": name, "default_branch": "main"})
        self.api("PUT", f"repos/team/{name}/collaborators/bot", {"permission": "write"})
        return f"team/{name}"

    def address(self, repository, token):
        return f"http://x:{self.tokens[token]}@127.0.0.1:{self.port}/{repository}.git"
