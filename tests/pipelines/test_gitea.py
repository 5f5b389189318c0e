"""The server hook, in a real Gitea."""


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
