"""Drive `release-gate mcp` with the official client, in a repository with the release v1."""

import asyncio
import json
import os
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

TOOLS = {
    "evaluate_release",
    "plan_checks",
    "collect_evidence",
    "list_rules",
    "init_policy",
    "verify_release",
    "list_flaky_tests",
    "report_release",
}
CRITERIA = Path(".release-gate/criteria.json")


async def exercise(session):
    async def call(tool, fails=False, **arguments):
        result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
        assert bool(result["isError"]) == fails, result
        return result["content"][0]["text"]

    async def data(tool, **arguments):
        return json.loads(await call(tool, **arguments))

    assert {tool.name for tool in (await session.list_tools()).tools} == TOOLS
    decision = await data("evaluate_release", since="v1")
    assert (decision["verdict"], decision["record"]) == ("no-go", None)
    as_k11 = await data("evaluate_release", base_ref="v1", label="2.0")
    assert (as_k11["since"]["name"], as_k11["label"]) == ("v1", "2.0")
    assert (as_k11["evidence"][0]["ageHours"], as_k11["missing"]) == (0, [])
    assert (await data("list_flaky_tests"))["runs"] == 1
    assert "names no commit" in await call("evaluate_release", fails=True, since="v9")
    assert (await data("plan_checks"))["evidence"][0]["name"] == "junit"
    found = await data("collect_evidence", files=["reports"])
    assert found["summary"]["tests"]["failed"] == 1
    assert (await data("list_rules"))["gates"][0]["id"] == "pass-rate"
    assert (await data("verify_release"))["verified"]
    assert not (await data("verify_release", revision="HEAD"))["verified"]

    assert (await data("report_release", revision="v1"))["releasable"]

    outside = Path("../outside").resolve()
    Path("link").symlink_to(outside)
    for path in ("../outside/a.xml", str(outside), "link", "link/a.xml", "link/*.xml"):
        assert "outside" in await call("collect_evidence", fails=True, files=[path])
    edited = CRITERIA.read_text().replace("reports/", "../outside/")
    CRITERIA.write_text(edited)
    assert "outside" in await call("evaluate_release", fails=True)

    assert "Kept" in await call("init_policy")
    assert CRITERIA.read_text() == edited
    CRITERIA.unlink()
    assert "Wrote" in await call("init_policy")
    assert "reports/*.xml" in CRITERIA.read_text()


async def exercise_outside_git(session):
    result = await session.call_tool("collect_evidence", {"files": ["a.xml"]})
    assert json.loads(result.content[0].text)["summary"]["tests"]["passed"] == 1
    result = await session.call_tool("verify_release", {})
    assert "not in a git repository" in result.content[0].text


async def main():
    for folder, script in ((".", exercise), ("../outside", exercise_outside_git)):
        server = StdioServerParameters(
            command="release-gate", args=["mcp"], env=dict(os.environ), cwd=folder
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await script(session)


asyncio.run(main())
