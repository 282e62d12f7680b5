// The terminal UIs attached to this server: who is there, and questions that wait for one of them.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";

/** @import { ToServer, ToTui } from "../link.js" */

const CLAIM_PATIENCE_MS = 5000;
const LIVENESS_INTERVAL_MS = 250;
const BACKLOG = 8;

export class Tuis {
  /** @type {Map<string, {pid: number, machine: string, holding: boolean}>} */
  #attached = new Map();
  /** @type {Map<string, (message: ToServer) => void>} */
  #questions = new Map();
  /** @type {ToTui[]} */
  #backlog = [];

  /** @param {(message: ToTui) => void} send */
  constructor(send) {
    this.send = send;
  }

  /** @param {ToServer} message */
  receive(message) {
    if (message.type === "here") {
      this.#attached.set(message.tui, message);
      for (const late of this.#backlog.splice(0)) this.send(late);
    } else if (message.type === "gone") this.#attached.delete(message.tui);
    else this.#questions.get(message.id)?.(message);
  }

  any() {
    this.#forgetTheDead();
    return this.#attached.size > 0;
  }

  /**
   * A fault is kept for the first TUI that attaches; anything else would be stale by then.
   * @param {ToTui} message
   */
  show(message) {
    if (this.any()) this.send(message);
    else if (message.type === "effect" && message.topic && this.#backlog.length < BACKLOG) this.#backlog.push(message);
  }

  /**
   * Whether a prompt may go. Only the TUI that shows its session can say no, so a script beside it is never held.
   * @param {string} session
   * @param {string} [text] The prompt, if it is nothing but text.
   * @returns {Promise<boolean>}
   */
  async mayGo(session, text) {
    this.#forgetTheDead();
    const undecided = new Set([...this.#attached].filter(([, tui]) => tui.holding).map(([name]) => name));
    if (undecided.size === 0) return true;

    const id = randomUUID();
    const askedAt = Date.now();
    /** @type {PromiseWithResolvers<boolean>} */
    const { promise, resolve } = Promise.withResolvers();
    let claimant = "";
    const watch = setInterval(() => {
      this.#forgetTheDead();
      if (claimant && !this.#attached.has(claimant)) resolve(false);
      if (!claimant && Date.now() - askedAt > CLAIM_PATIENCE_MS) resolve(true);
    }, LIVENESS_INTERVAL_MS);
    this.#questions.set(id, (message) => {
      if (message.type === "claim") claimant = message.tui;
      if (message.type === "answer") resolve(message.send);
      if (message.type === "decline" && undecided.delete(message.tui) && undecided.size === 0 && !claimant)
        resolve(true);
    });
    this.send({ type: "ask", id, session, text });
    return promise.finally(() => {
      clearInterval(watch);
      this.#questions.delete(id);
    });
  }

  /** A TUI that was killed says no goodbye. */
  #forgetTheDead() {
    for (const [name, { pid, machine }] of this.#attached) {
      try {
        if (machine === hostname()) process.kill(pid, 0);
      } catch (error) {
        if (/** @type {NodeJS.ErrnoException} */ (error).code === "ESRCH") this.#attached.delete(name);
      }
    }
  }
}
