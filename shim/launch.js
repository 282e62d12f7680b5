// What the npm package's commands run: the binary of that name.

import { spawnSync } from "node:child_process";
import { packagedBinary } from "./tools/package.js";
import { causeOf } from "./tools/process.js";

/** @param {string} name */
export function launch(name) {
  try {
    const { error, signal, status } = spawnSync(packagedBinary(name), process.argv.slice(2), { stdio: "inherit" });
    if (error) throw error;
    if (signal) process.kill(process.pid, signal);
    process.exitCode = status ?? 1;
  } catch (error) {
    console.error(`error: ${causeOf(error)}`);
    process.exitCode = 1;
  }
}
