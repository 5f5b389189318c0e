#!/usr/bin/env node
// Starts the binary of the one platform package that npm installed beside this one.
"use strict";

const { spawn } = require("node:child_process");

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

const program = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
// A job that is cancelled signals only this process.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => program.kill(signal));
}
program.on("error", (error) => fail(`cannot start release-gate: ${error.message}`, "Install it again."));
// A program that was killed has no status, which must not pass for a go.
program.on("exit", (status) => process.exit(status ?? 2));
