"""What `init --ci gitlab` writes, under gitlab-ci-local, against Gitea."""

import base64
import http.server
import json
import shutil
import threading

import pytest
from shop import EXTRAS
from support import run


class Pipeline:
    """One pipeline on a runner's clone, which has no records and no git name."""

    def __init__(self, shop, remote=None, branch="main", tag=None, **variables):
        self.shop, self.folder = shop, shop.home / "runner"
        remote = remote or shop.forge.address(shop.name, "write")
        run("git", "clone", "--no-tags", "--branch", branch, remote, self.folder)
        run("git", "-C", self.folder, "switch", "--detach")
        # One key is masked, and so in base64. The other is a File variable.
        keys = {
            "release-gate": base64.b64encode(shop.keys["gitlab"].encode()).decode(),
            "release-approve": str(shop.home / "forge"),
            "release-override": str(shop.home / "forge"),
        }
        scoped = {"global": {"RELEASE_GATE_KEY": {"values": keys}}}
        self.home = shop.home / "runner-home"
        (self.home / ".gitlab-ci-local").mkdir(parents=True)
        (self.home / ".gitlab-ci-local/variables.yml").write_text(json.dumps(scoped))
        self.variables = {"CI_COMMIT_BRANCH": branch, "CI_DEFAULT_BRANCH": "main"}
        self.variables |= {"RELEASE_GATE_TRUST": shop.root} | variables
        self.inputs = [f"--input=tag={tag}"] if tag else []

    def run(self, code, *jobs, **variables):
        options = ["--force-shell-executor", "--shell-isolation", "--no-color"]
        # Its check of the schema is the slowest part, and once is enough.
        options += ["--no-json-schema-validation"] if jobs else []
        for name, value in (self.variables | variables).items():
            options.append(f"--variable={name}={value}")
        env = {"HOME": str(self.home), "TMPDIR": str(self.home)}
        command = ["gitlab-ci-local", *jobs, *self.inputs, *options]
        return run(*command, code=code, cwd=self.folder, env=env)


def add_buttons(shop):
    with (shop.clone / ".gitlab-ci.yml").open("a") as file:
        file.write((EXTRAS / "gitlab-sign-off.yml").read_text())


RETRY = ["tag", "deploy staging", "deploy production"]


def test_a_go_is_released(shop):
    shop.push()
    Pipeline(shop, tag="v2").run(0)
    shop.assert_released("go")


def test_a_failing_leg_fails_a_push_and_is_on_record(shop):
    shop.push("fail-integration")
    assert "FAIL  decide" in Pipeline(shop).run(1)
    assert "cart > integration (job integration)" in shop.status(1)


@pytest.mark.parametrize("has_terminal", [True, False])
def test_after_an_override_a_retry_tags(shop, has_terminal):
    add_buttons(shop)
    shop.push("fail-unit")
    pipeline = Pipeline(shop, tag="v2")
    assert "[no-go]" in pipeline.run(1)
    shop.assert_not_released()
    if has_terminal:
        shop.sign_in_own_clone("override")
    else:
        pipeline.run(0, "override", GITLAB_USER_LOGIN="pat")
    pipeline.run(0, *RETRY)
    signer = ("qa", None) if has_terminal else ("pat", "forge")
    shop.assert_released("no-go, released by override", signer)


def test_a_lost_leg_needs_a_person_who_starts_the_manual_job(shop):
    add_buttons(shop)
    shop.push("lose-unit")
    pipeline = Pipeline(shop, tag="v2")
    assert "[lacks-approval]" in pipeline.run(1)
    assert "no signer called eve" in pipeline.run(0, "approve", GITLAB_USER_LOGIN="eve")
    pipeline.run(1, "tag")
    shop.assert_not_released()
    pipeline.run(0, "approve", GITLAB_USER_LOGIN="pat")
    pipeline.run(0, *RETRY)
    audit = shop.assert_released("needs-person, approved", ("pat", "forge"))
    assert audit["signOffs"][0]["reason"].startswith("Reviewed in pipeline")


def test_a_library_s_reviews_are_exported_page_by_page(reviewed_shop):
    shop = reviewed_shop
    pushed = shop.push("feature")
    request = {
        "iid": 7,
        "state": "merged",
        "sha": pushed,
        "author": {"username": "ann"},
    }
    answers = {
        "page=1": [{"iid": 7}],
        "page=2": [],
        "/7": request,
        "/approvals": {"approved_by": [{"user": {"username": "bo"}}]},
        "/versions?per_page=100": [{"head_commit_sha": pushed}],
        "/commits?per_page=100": [{"id": pushed}],
    }

    class Api(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            [answer] = [
                each for end, each in answers.items() if self.path.endswith(end)
            ]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        pipeline = Pipeline(shop, tag="v2", CI_API_V4_URL=address, REVIEWS_TOKEN="x")
        assert "VERIFIED: v2" in pipeline.run(0)
        server.shutdown()


@pytest.mark.parametrize(("marker", "code"), [("feature", 0), ("fail-unit", 1)])
def test_a_merge_request_from_a_fork_is_previewed(shop, marker, code):
    fork = shop.forge.api("POST", f"repos/{shop.name}/forks", {}, "stranger")
    remote = shop.forge.address(fork["full_name"], "stranger")
    base = shop.git("rev-parse", "HEAD")
    shop.commit(marker)
    shop.git("push", remote, "HEAD:refs/heads/change")
    pipeline = Pipeline(
        shop,
        remote,
        "change",
        CI_PIPELINE_SOURCE="merge_request_event",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=base,
        CI_MERGE_REQUEST_PROJECT_ID="1",
        CI_MERGE_REQUEST_PROJECT_URL=f"{shop.forge.url}/{shop.name}",
    )
    assert ("NO-GO" if code else " GO") + " (preview)" in pipeline.run(code)


def test_a_push_decides_every_project_and_a_tag_releases_its_own(workspace):
    workspace.push()
    Pipeline(workspace).run(0)
    for folder in ["runner", "runner-home"]:
        shutil.rmtree(workspace.home / folder)
    Pipeline(workspace, tag="web-v1").run(0)
    workspace.assert_only_web_is_released()
