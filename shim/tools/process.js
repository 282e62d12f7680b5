// Runs one command, without a shell, and reads its JSON answer.

import { spawn } from "node:child_process";

const OUTPUT_LIMIT = 64 << 20;
const STDERR_LIMIT = 2000;

export class Timeout extends Error {}

/**
 * @param {string[]} command
 * @param {{directory: string, input?: string, env?: NodeJS.ProcessEnv, deadlineMs?: number, hasTerminal?: boolean}} options
 * @returns {Promise<{answer: any, remarks: string}>} `remarks` is what it said on stderr.
 */
export function runCommand([program = "", ...args], { directory, input = "", env, deadlineMs, hasTerminal }) {
  return new Promise((resolve, reject) => {
    // Its own process group, so that whatever it started ends with it. Only our own group may use the terminal.
    const grouped = process.platform !== "win32" && !hasTerminal;
    const child = spawn(program, args, { cwd: directory, env, detached: grouped, windowsHide: true });
    /** @type {Buffer[]} */
    const chunks = [];
    let size = 0;
    let remarks = "";

    /** @param {Error} error */
    const abandon = (error) => {
      clearTimeout(timer);
      reject(error);
      try {
        if (child.pid) process.kill(grouped ? -child.pid : child.pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
    };
    const timer = deadlineMs
      ? setTimeout(() => abandon(new Timeout(`no answer in ${deadlineMs} ms`)), deadlineMs)
      : undefined;

    child.on("error", (error) => abandon(new Error(`cannot start ${program}: ${error.message}`)));
    // A tool need not read its input.
    child.stdin.on("error", () => {});
    child.stdin.end(input);
    child.stdout.on("data", (chunk) => {
      size += chunk.length;
      if (size > OUTPUT_LIMIT) abandon(new Error(`it printed more than ${OUTPUT_LIMIT >> 20} MiB`));
      else chunks.push(chunk);
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      remarks = (remarks + text).slice(0, STDERR_LIMIT);
    });
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      remarks = remarks.trim();
      if (code !== 0) return reject(new Error(remarks || (signal ? `killed by ${signal}` : `exit code ${code}`)));
      try {
        resolve({ answer: JSON.parse(Buffer.concat(chunks).toString().trim() || "{}"), remarks });
      } catch {
        reject(new Error("what it printed is not JSON"));
      }
    });
  });
}

/**
 * JSON that any parser accepts: `JSON.stringify` alone writes half a surrogate pair as an escape that most reject.
 * @param {unknown} value
 */
export function wellFormedJson(value) {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, inner) => (typeof inner === "string" ? inner.toWellFormed() : inner));
}

/** @param {unknown} error */
export function causeOf(error) {
  return error instanceof Error ? error.message : String(error);
}
