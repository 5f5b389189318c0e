"""The server hook and the list of changes, in a real Gitea."""

import csv
import time
import urllib.error

from shop import EXTRAS
from support import run


def test_gitea_refuses_an_ungated_tag_even_after_it_rewrites_its_hooks(shop):
    forge = shop.forge
    repository = forge.folder / "repositories" / f"{shop.name}.git"
    program = shop.programs / "release-gate"
    said = forge.as_its_user(program, "-C", repository, "hooks", "install", "--server")
    assert "pre-receive.d/release-gate" in said
    shop.push()
    shop.git("tag", "v2")
    assert "[no-decision]" in shop.git("push", "origin", "v2", code=1)

    (repository / "hooks/pre-receive").unlink()
    forge.as_its_user(*forge.command, "admin", "regenerate", "hooks")
    assert "[no-decision]" in shop.git("push", "origin", "v2", code=1)
    assert "[tag-moved]" in shop.git("push", "origin", ":v1", code=1)

    shop.git("tag", "--delete", "v2")
    shop.gate("check", "--pack", shop.home / "packs", "--key", shop.home / "ci")
    shop.gate("tag", "v2", "--push", "--key", shop.home / "ci")


def merge_pull(shop, how, edit=None):
    """Two commits, which `bot` approves before `edit`. Main has moved on meanwhile."""
    forge, api = shop.forge, f"repos/{shop.name}/pulls"
    name = f"{how}-{edit}"
    shop.git("switch", "--create", name, "v1")
    for part in ["one", "two"]:
        shop.push(f"{name}-{part}")
    forge.finish_queues()
    body = {"title": name, "head": name, "base": "main"}
    number = forge.api("POST", api, body)["number"]
    forge.api("POST", f"{api}/{number}/reviews", {"event": "APPROVED"}, "bot")
    if edit == "base":
        shop.git("merge", "--no-edit", "main")
    if edit == "code":
        shop.commit(f"{name}-late")
    shop.git("push", "origin", name)
    forge.finish_queues()
    for _ in range(100):
        try:
            forge.api("POST", f"{api}/{number}/merge", {"Do": how})
            break
        except urllib.error.HTTPError:
            # It is still finding out whether they conflict.
            time.sleep(0.2)
    shop.git("switch", "main")
    shop.git("pull", "--ff-only", "origin", "main")


def check_with_reviews(shop, code):
    address = f"{shop.forge.url}/api/v1/repos/{shop.name}"
    env = shop.env | {"TOKEN": shop.forge.tokens["read"]}
    export = run(EXTRAS / "gitea-reviews.sh", address, cwd=shop.clone, env=env)
    shop.write("reports/reviews.json", export)
    packs = shop.home / "packs"
    for leg in ["unit", "integration"]:
        run("release-gate", "run", cwd=shop.clone, env=shop.env | {"LEG": leg})
        shop.gate("pack", packs / leg)
    return shop.gate("check", "--pack", packs, "--key", shop.home / "ci", code=code)


def test_each_kind_of_merge_counts_and_a_late_edit_or_a_push_does_not(reviewed_shop):
    shop = reviewed_shop
    for how in ["merge", "squash", "rebase", "rebase-merge"]:
        merge_pull(shop, how)
    merge_pull(shop, "squash", "base")
    check_with_reviews(shop, 0)
    shop.gate("tag", "v2", "--push", "--key", shop.home / "ci")
    table = shop.gate("verify", "v2", "--changes", "--format=csv")
    rows = list(csv.DictReader(table.splitlines()))
    assert sorted(row["pull_request"] for row in rows) == list("1112334445")
    assert {(row["reviewers"], row["exception"]) for row in rows} == {("bot", "")}

    pushed = shop.push("direct")
    merge_pull(shop, "rebase", "code")
    said = check_with_reviews(shop, 1)
    assert f"{pushed[:10]}: it came through no pull request" in said
    assert said.count("#6 has 0 reviewers; bot approved it before it was edited") == 3
