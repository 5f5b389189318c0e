"""Run the shell steps of one job from examples/ci in the current folder.

Usage: run_ci_job.py FILE JOB [EXPRESSION=VALUE...]

Each `${{ EXPRESSION }}` takes the value given for it, or is empty. Checking out,
installing and moving artifacts are left to the caller.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml


def bash(script, env):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env=os.environ | env, check=False).returncode


def expand(values, context):
    def fill(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda m: context.get(m[1], ""), str(text))

    return {name: fill(value) for name, value in values.items()}


def run_script(step, context):
    with tempfile.NamedTemporaryFile("r") as outputs:
        env = expand(step.get("env", {}), context)
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": outputs.name}
        code = bash(step["run"], env)
        return code, dict(line.rstrip("\n").split("=", 1) for line in outputs)


def run_action(step, context, github):
    folder = github / step["uses"].removeprefix("./.github/")
    action = yaml.safe_load((folder / "action.yml").read_text())
    inputs = {name: spec["default"] for name, spec in action["inputs"].items()}
    inputs |= expand(step["with"], context)
    inner = {f"inputs.{name}": value for name, value in inputs.items()}
    code = run_steps(action["runs"]["steps"], inner, github)
    outputs = {name: spec["value"] for name, spec in action["outputs"].items()}
    return code, expand(outputs, inner)


def run_steps(steps, context, github):
    status = 0
    for step in steps:
        is_local_action = step.get("uses", "").startswith("./")
        is_script = "run" in step and "cargo install" not in step["run"]
        if status and "!cancelled()" not in step.get("if", ""):
            continue
        if is_local_action:
            code, outputs = run_action(step, context, github)
        elif is_script:
            code, outputs = run_script(step, context)
        else:
            continue
        for name, value in outputs.items():
            context[f"steps.{step.get('id')}.outputs.{name}"] = value
        if not step.get("continue-on-error"):
            status = status or code
    return status


def main(file, job, *pairs):
    values = dict(pair.split("=", 1) for pair in pairs)
    document = yaml.safe_load(Path(file).read_text())
    if "jobs" in document:
        return run_steps(document["jobs"][job]["steps"], values, Path(file).parents[1])
    return bash("\n".join(document[job]["script"]), values)


sys.exit(main(*sys.argv[1:]))
