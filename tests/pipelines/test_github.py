"""What `init --ci github` writes, under act, against Gitea."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml
from shop import EXTRAS
from support import run

WORKFLOW = ".github/workflows/release-gate.yml"
STAND_INS = Path(__file__).parent / "stand-ins"


def act(shop, workflow, event, payload, *, commit, ref, env, secrets):
    """`ref` is GitHub's name for the commit, and `env` may give Gitea's as FETCH_REF."""
    home = Path(tempfile.mkdtemp(dir=shop.home))
    (home / "event.json").write_text(json.dumps({"ref": ref, **payload}))
    env = {
        "FORGE": shop.forge.url,
        "GITHUB_API_URL": f"{shop.forge.url}/api/v1",
        "GITHUB_REPOSITORY": shop.name,
        "GITHUB_REF": ref,
        "SHA_REF": commit,
        "FETCH_REF": ref,
        "COMMIT_TO_CHECK_OUT": commit,
        "ARTIFACT_STORE": shop.home / "artifacts",
    } | env
    options = ["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"]
    options += ["--action-offline-mode", "--no-cache-server", "--no-skip-checkout"]
    options += ["--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1"]
    options += ["--workflows", workflow, "--eventpath", home / "event.json"]
    text = "".join(path.read_text() for path in shop.clone.glob(".github/**/*.yml"))
    for action, name in set(re.findall(r"(actions/([\w-]+)@\w+)", text)):
        options.append(f"--local-repository={action}={STAND_INS / name}")
    options += [f"--env={name}={value}" for name, value in env.items()]
    options += [f"--secret={name}={value}" for name, value in secrets.items()]
    options.append(f"--var=RELEASE_GATE_TRUST={shop.root}")
    own = {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1"}
    return run("act", event, *options, code=None, cwd=shop.clone, env=own)


def edit_workflow(shop, edit):
    document = yaml.safe_load((shop.clone / WORKFLOW).read_text())
    document["on"] = document.pop(True)
    edit(document["jobs"])
    shop.write(WORKFLOW, yaml.safe_dump(document))


def add_button(shop):
    """As the extra's own comment says."""

    def edit(jobs):
        jobs |= yaml.safe_load((EXTRAS / "github-sign-off.yml").read_text())
        jobs["tag"]["needs"] = ["decide", "sign-off"]

    edit_workflow(shop, edit)
    shop.add_extra("sign-off.sh")


def add_comment(shop):
    step = yaml.safe_load((EXTRAS / "github-comment.yml").read_text())
    edit_workflow(shop, lambda jobs: jobs["preview"]["steps"].append(step))
    shop.add_extra("report.sh")
    shop.push()


def release(shop, code, *, inputs=None, reviews=None, only=None, attempt=1, **env):
    """With no `inputs` it is a push. With no `reviews`, the environment has no key."""
    workflow = shop.clone / WORKFLOW
    if only:
        workflow = only_these_jobs(workflow, only, shop.home / "again.yml")
    else:
        shutil.rmtree(shop.home / "artifacts", ignore_errors=True)
    secrets = {"GITHUB_TOKEN": shop.forge.tokens["write"]}
    secrets["RELEASE_GATE_KEY"] = shop.keys["github"]
    if reviews is not None:
        secrets["RELEASE_GATE_DELEGATE_KEY"] = shop.key("forge")
        # Gitea has no environments, so a file stands in for that part of GitHub's API.
        folder = shop.packages.served / f"repos/{shop.name}/actions/runs/1"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "approvals").write_text(json.dumps(reviews))
    event, payload = (
        ("workflow_dispatch", {"inputs": inputs}) if inputs else ("push", {})
    )
    done = act(
        shop,
        workflow,
        event,
        payload,
        commit=shop.git("rev-parse", "HEAD"),
        ref="refs/heads/main",
        env={"GITHUB_API_URL": shop.packages.base, "GITHUB_RUN_ATTEMPT": attempt} | env,
        secrets=secrets,
    )
    assert done.returncode == code, done.stdout
    return done.stdout


def only_these_jobs(workflow, names, copy):
    """What "re-run failed jobs" does, which act cannot: the other jobs keep their success."""
    document = yaml.safe_load(workflow.read_text())
    document["on"] = document.pop(True)
    passed = {"runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}
    jobs = document["jobs"]
    document["jobs"] = {name: jobs[name] if name in names else passed for name in jobs}
    copy.write_text(yaml.safe_dump(document))
    return copy


def review(login, environment, state="approved"):
    return {
        "state": state,
        "user": {"login": login},
        "environments": [{"name": environment}],
        "comment": "--key $(touch x) is `fine`",
    }


V2 = {"tag": "v2"}


def test_a_go_is_recorded_on_a_push_and_released_on_request(shop):
    shop.push()
    release(shop, 0)
    shop.status(0)
    shop.assert_not_released()
    release(shop, 0, inputs=V2)
    shop.assert_released("go")


def test_a_failing_leg_is_a_no_go_until_an_override_from_a_clone(shop):
    shop.push("fail-integration")
    release(shop, 1)
    assert "cart > integration (job integration)" in shop.status(1)
    assert "[no-go]" in release(shop, 1, inputs=V2)
    release(shop, 1, inputs=V2, only=["tag", "deploy"])
    shop.assert_not_released()
    shop.sign_in_own_clone("override")
    release(shop, 0, inputs=V2, only=["tag", "deploy"])
    shop.assert_released("no-go, released by override", ("qa", None))


def test_after_an_override_every_job_may_be_run_again(shop):
    shop.push("fail-unit")
    release(shop, 1)
    shop.sign_in_own_clone("override")
    release(shop, 0)
    release(shop, 0, inputs=V2)
    shop.assert_released("no-go, released by override", ("qa", None))


def test_a_no_go_is_overridden_with_a_button_but_not_by_an_earlier_attempt(shop):
    add_button(shop)
    shop.push("fail-unit")
    reviews = [review("pat", "Release-Override")]
    assert "first attempt" in release(shop, 1, inputs=V2, reviews=reviews, attempt=2)
    release(shop, 0, inputs=V2, reviews=reviews)
    shop.assert_released("no-go, released by override", ("pat", "forge"))


def test_a_lost_leg_needs_a_person_who_presses_a_button(shop):
    add_button(shop)
    shop.push("lose-unit")
    assert "has no delegate's key" in release(shop, 1, inputs=V2)
    assert "evidence-complete" in shop.status(3)
    others = [review("qa", "release-approve", "rejected"), review("qa", "staging")]
    for reviews, cause in [
        (others, "Exactly one person"),
        ([review(name, "release-approve") for name in ["pat", "qa"]], "Exactly one"),
        ([review("eve", "release-approve")], "no signer called eve"),
    ]:
        assert cause in release(shop, 1, inputs=V2, reviews=reviews)
    shop.assert_not_released()
    # The lost leg keeps the run red.
    release(shop, 1, inputs=V2, reviews=[*others, review("Pat", "release-approve")])
    audit = shop.assert_released("needs-person, approved", ("pat", "forge"))
    assert audit["signOffs"][0]["reason"].startswith("--key $(touch x) is `fine`")


def test_a_file_that_was_not_decided_on_is_not_deployed(shop):
    shop.push()
    release(shop, 0)
    (shop.home / "artifacts/dist/source.tar").write_text("swapped")
    assert "[unknown-artifact]" in release(shop, 1, inputs=V2, only=["tag", "deploy"])
    assert not (shop.home / "deployed").exists()


def test_nothing_is_deployed_on_a_ledger_that_is_not_the_pinned_one(shop):
    shop.git("switch", "--create", "other")
    shop.gate("signers", "add", "eve", "--role", "approve")
    shop.root = shop.push()
    shop.git("switch", "main")
    shop.push()
    refusal = f"{shop.root[:10]} is not where this ledger's trust starts"
    assert refusal in release(shop, 1, inputs=V2)
    assert not (shop.home / "deployed").exists()


def test_a_library_s_reviews_are_exported_and_its_files_verified(reviewed_shop):
    shop = reviewed_shop
    pushed = shop.push("feature")
    pointer = {"oid": pushed}
    approval = {"author": {"login": "bo"}, "authorAssociation": "MEMBER"}
    pull = {"number": 7, "author": {"login": "ann"}, "headRefOid": pushed}
    pull |= {"mergeCommit": pointer, "commits": [pointer]}
    pull["reviews"] = [approval | {"state": "APPROVED", "commit": pointer}]
    tools = shop.home / "tools"
    for numbers, code in [("", 1), ("7", 0)]:
        # Gitea does not speak to gh, so a script stands in for it.
        answers = f"list) echo {numbers};; view) echo '{json.dumps(pull)}';;"
        shop.write(tools / "gh", f"#!/bin/sh\ncase $2 in {answers} esac\n")
        log = release(shop, code, inputs=V2, PATH=f"{tools}:{os.environ['PATH']}")
        assert ("VERIFIED: v2" if code == 0 else "no pull request") in log


class PullRequest:
    """Main moves on after it branches, so that the merge's first parent is not the branch point."""

    def __init__(self, shop, user="team"):
        self.shop, self.api = shop, f"repos/{shop.name}"
        add_comment(shop)
        self.remote, head = "origin", "change"
        if user == "stranger":
            fork = shop.forge.api("POST", f"{self.api}/forks", {}, user)["full_name"]
            self.remote, head = shop.forge.address(fork, user), "stranger:change"
        shop.git("switch", "--create", "change")
        self.update("feature")
        shop.forge.finish_queues()
        body = {"title": "A change", "head": head, "base": "main"}
        self.number = shop.forge.api("POST", f"{self.api}/pulls", body, user)["number"]
        shop.git("switch", "main")
        self.base = shop.push("news")

    def update(self, *markers):
        self.shop.git("switch", "change")
        self.head = self.shop.commit(*markers)
        self.shop.git("push", self.remote, "change")

    def preview(self, code, token="write", event="pull_request"):
        shop = self.shop
        # Gitea keeps no merge of a pull request, so this makes the one that GitHub would.
        shop.git("switch", "--detach", self.base)
        shop.git("merge", "--no-ff", "--no-edit", self.head)
        self.merge = shop.git("rev-parse", "HEAD")
        shop.git("push", "--force", "origin", "HEAD:refs/merges/1")
        pull = {"number": self.number, "head": {"sha": self.head}}
        payload = pull if event == "pull_request" else {"base_sha": self.base}
        shutil.rmtree(shop.home / "artifacts", ignore_errors=True)
        done = act(
            shop,
            WORKFLOW,
            event,
            {event: payload},
            commit=self.merge,
            ref=f"refs/pull/{self.number}/merge",
            env={"FETCH_REF": "refs/merges/1"},
            secrets={"GITHUB_TOKEN": shop.forge.tokens[token]},
        )
        assert done.returncode == code, done.stdout
        return done.stdout

    def comments(self):
        return self.shop.forge.api("GET", f"{self.api}/issues/{self.number}/comments")

    def statuses(self, commit):
        found = self.shop.forge.api("GET", f"{self.api}/statuses/{commit}")
        return [(each["context"], each["status"]) for each in found]


def test_a_pull_request_gets_a_status_and_one_comment(shop):
    pull = PullRequest(shop)
    planted = {"body": "<!-- release-gate -->\nGO"}
    shop.forge.api("POST", f"{pull.api}/issues/1/comments", planted, "stranger")
    pull.update("fail-unit")
    pull.preview(1)
    assert pull.statuses(pull.head) == [("release-gate", "failure")]
    _, first = pull.comments()
    for words in ["NO-GO", "new-failures", "unit (job unit)", "qa or pat can override"]:
        assert words in first["body"]

    shop.git("switch", "change")
    shop.git("rm", "fail-unit")
    pull.update()
    pull.preview(0)
    assert pull.statuses(pull.head) == [("release-gate", "success")]
    untouched, second = pull.comments()
    assert (untouched["body"], second["id"]) == (planted["body"], first["id"])
    assert "NO-GO" not in second["body"]
    assert "**Changed:** 1 file" in second["body"]


@pytest.mark.parametrize(
    ("user", "markers", "code"),
    [("stranger", [], 0), ("stranger", ["lose-unit"], 1), ("team", ["fail-unit"], 1)],
    ids=["fork", "fork-with-a-lost-leg", "read-only"],
)
def test_a_token_that_cannot_write_gives_the_summary_alone(shop, user, markers, code):
    pull = PullRequest(shop, user)
    pull.update(*markers)
    log = pull.preview(code, token="read")
    assert "This token cannot write" in log
    assert re.search(r"Summary - ## . [A-Z-]+ \(preview\)", log)
    assert (pull.comments(), pull.statuses(pull.head)) == ([], [])


def test_a_merge_queue_gets_a_status_on_its_own_commit(shop):
    pull = PullRequest(shop)
    pull.preview(0, event="merge_group")
    assert pull.statuses(pull.merge) == [("release-gate", "success")]
    assert pull.comments() == []


def test_a_push_decides_every_project_and_a_tag_releases_its_own(workspace):
    workspace.push("fail-unit")
    release(workspace, 1)
    workspace.git("rm", "fail-unit")
    workspace.push()
    release(workspace, 0)
    release(workspace, 0, inputs={"tag": "web-v1"})
    workspace.assert_only_web_is_released()
