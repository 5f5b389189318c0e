"""The GitLab example under gitlab-ci-local, against Gitea."""

import base64
import json

import pytest
from support import run


class Pipeline:
    """One pipeline on a runner's clone, which has no records and no git name."""

    def __init__(self, shop, remote=None, branch="main", **variables):
        self.shop, self.folder = shop, shop.home / "runner"
        remote = remote or shop.forge.address(shop.name, "write")
        run("git", "clone", "--no-tags", "--branch", branch, remote, self.folder)
        run("git", "-C", self.folder, "switch", "--detach")
        # One key is masked, and so in base64. The other is a File variable.
        keys = {
            "release-gate": base64.b64encode(shop.key("ci").encode()).decode(),
            "release-approve": str(shop.home / "forge"),
            "release-override": str(shop.home / "forge"),
        }
        scoped = {"global": {"RELEASE_GATE_KEY": {"values": keys}}}
        self.home = shop.home / "runner-home"
        (self.home / ".gitlab-ci-local").mkdir(parents=True)
        (self.home / ".gitlab-ci-local/variables.yml").write_text(json.dumps(scoped))
        self.variables = {"CI_COMMIT_BRANCH": branch, "CI_DEFAULT_BRANCH": "main"}
        self.variables |= variables

    def run(self, code, *jobs, **variables):
        options = ["--force-shell-executor", "--shell-isolation", "--no-color"]
        # Its check of the schema is the slowest part, and once is enough.
        options += ["--no-json-schema-validation"] if jobs else []
        for name, value in (self.variables | variables).items():
            options.append(f"--variable={name}={value}")
        env = {"HOME": str(self.home)}
        command = ["gitlab-ci-local", *jobs, *options]
        return run(*command, code=code, cwd=self.folder, env=env)


def test_a_go_is_released(shop):
    shop.push()
    Pipeline(shop, RELEASE_TAG="v2").run(0)
    shop.assert_released("go")


def test_a_failing_leg_fails_a_push_and_is_on_record(shop):
    shop.push("fail-integration")
    # gitlab-ci-local exits 0 for any job that has `allow_failure`, whatever its exit codes.
    assert "FAIL  decide" in Pipeline(shop).run(0)
    assert "cart > integration (job integration)" in shop.status(1)


@pytest.mark.parametrize("has_terminal", [True, False])
def test_after_an_override_a_retry_tags(shop, has_terminal):
    shop.push("fail-unit")
    pipeline = Pipeline(shop, RELEASE_TAG="v2")
    assert "[no-go]" in pipeline.run(1)
    shop.assert_not_released()
    if has_terminal:
        shop.sign_in_own_clone("override")
    else:
        pipeline.run(0, "override", GITLAB_USER_LOGIN="pat")
    pipeline.run(0, "tag", "deploy")
    signer = ("qa", None) if has_terminal else ("pat", "forge")
    shop.assert_released("no-go, released by override", signer)


def test_a_lost_leg_needs_a_person_who_starts_the_manual_job(shop):
    shop.push("lose-unit")
    pipeline = Pipeline(shop, RELEASE_TAG="v2")
    assert "[lacks-approval]" in pipeline.run(1)
    assert "no signer called eve" in pipeline.run(0, "approve", GITLAB_USER_LOGIN="eve")
    pipeline.run(1, "tag")
    shop.assert_not_released()
    pipeline.run(0, "approve", GITLAB_USER_LOGIN="pat", REASON="Tested by hand.")
    pipeline.run(0, "tag", "deploy")
    audit = shop.assert_released("needs-person, approved", ("pat", "forge"))
    assert audit["signOffs"][0]["reason"].startswith("Tested by hand.")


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
