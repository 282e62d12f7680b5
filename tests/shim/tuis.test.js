// A TUI on another machine, which the real hosts' tests cannot start.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Tuis } from "../../shim/server/tuis.js";

// The hosts have it, and Node 20 does not.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve) => Object.assign(parts, { resolve }));
  return parts;
};

test("a remote TUI holds a prompt for as long as it lives, and no prompt after that", async ({ mock }) => {
  mock.timers.enable({ apis: ["setInterval", "Date"] });
  const here = { type: "here", tui: "far", pid: 1, machine: "another machine", holding: true };
  let isAlive = true;
  const tuis = new Tuis(({ type, id }) => {
    if (isAlive) tuis.receive(type === "ask" ? { type: "claim", tui: "far", id } : here);
  });
  const pass = (seconds) => Array.from({ length: 4 * seconds }, () => mock.timers.tick(250));
  tuis.receive(here);

  const verdict = tuis.mayGo("session");
  pass(60);
  assert.equal(await Promise.race([verdict, new Promise((resolve) => setImmediate(resolve, "held"))]), "held");
  isAlive = false;
  pass(11);
  assert.deepEqual([await verdict, tuis.any(), await tuis.mayGo("session")], [false, false, true]);
});
