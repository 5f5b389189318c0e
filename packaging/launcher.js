#!/usr/bin/env node
// Starts the binary of the one platform package that npm installed beside this one.
"use strict";

const { spawnSync } = require("node:child_process");

/**
 * @param {string} cause
 * @param {string} nextStep
 * @returns {never}
 */
function fail(cause, nextStep) {
  console.error(`error: ${cause}\nnext: ${nextStep}`);
  process.exit(2);
}

/** @returns {string} */
function findProgram() {
  const name = `git-release-gate-${process.platform}-${process.arch}`;
  const ending = process.platform === "win32" ? ".exe" : "";
  try {
    return require.resolve(`${name}/release-gate${ending}`);
  } catch {
    return fail(`the package ${name} is not installed`, "Install again, with optional dependencies.");
  }
}

const ended = spawnSync(findProgram(), process.argv.slice(2), { stdio: "inherit" });
if (ended.error) {
  fail(`cannot start release-gate: ${ended.error.message}`, "Install it again.");
}
// A program that was killed has no status, which must not pass for a go.
process.exit(ended.status ?? 2);
