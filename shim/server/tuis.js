// The terminal UIs attached to this server: who is there, and questions that wait for one of them.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";

/**
 * @import { Loan, ToServer, ToTui } from "../link.js"
 * @import { Reply } from "../protocol.js"
 */

const CLAIM_PATIENCE_MS = 5000;
const LIVENESS_INTERVAL_MS = 250;
const SILENCE_MS = 5000;
const JUST_TYPED_MS = 1000;
const BACKLOG = 8;

export class Tuis {
  /** @type {Map<string, {pid: number, machine: string, holding: boolean, heardAt: number, calledAt?: number}>} */
  #attached = new Map();
  /** @type {Map<string, (message: ToServer) => void>} */
  #questions = new Map();
  /** @type {ToTui[]} */
  #backlog = [];

  /**
   * @param {(message: ToTui) => void} send
   * @param {() => void} [onDeath]
   */
  constructor(send, onDeath) {
    this.send = send;
    this.onDeath = onDeath;
  }

  /** @param {ToServer} message */
  receive(message) {
    if (message.type === "here") {
      this.#attached.set(message.tui, { ...message, heardAt: Date.now() });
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

    let claimant = "";
    return this.#question(
      (id) => ({ type: "ask", id, session, text }),
      (message) => {
        if (message.type === "claim") claimant = message.tui;
        if (message.type === "answer") return message.send;
        const isLast = message.type === "decline" && undecided.delete(message.tui) && undecided.size === 0;
        return isLast && !claimant ? true : undefined;
      },
      (waitedMs) => {
        if (claimant) return this.#attached.has(claimant) ? undefined : false;
        return waitedMs > CLAIM_PATIENCE_MS ? true : undefined;
      },
    );
  }

  /**
   * Has the TUI that the session belongs to make a call with its terminal.
   * @param {Loan} loan
   * @param {string} [text] The prompt, if it is nothing but text.
   * @returns {Promise<Reply | undefined>} Nothing, if it belongs to none.
   */
  async borrowTerminal(loan, text) {
    const tui = await this.#ownerOf(loan.session);
    if (!tui) return undefined;
    /** @type {Reply} */
    const lost = { refuse: `The TUI has gone, so nothing was sent. ${loan.ifLost}` };
    return this.#question(
      (id) => ({ type: "lend", id, tui, loan, text }),
      (message) => (message.type === "lent" ? message.reply : undefined),
      () => (this.#attached.has(tui) ? undefined : lost),
    );
  }

  /**
   * No host says who sent a prompt: it is taken to be, of the TUIs that show the session, the one typed in last.
   * @param {string} [session]
   */
  async #ownerOf(session) {
    if (!this.any()) return undefined;
    const undecided = new Set(this.#attached.keys());
    let owner = { tui: "", idleMs: Number.POSITIVE_INFINITY };
    await this.#question(
      (id) => ({ type: "whoShows", id, session }),
      (message) => {
        if (message.type === "shows" && message.idleMs < owner.idleMs) owner = message;
        return undecided.delete(message.tui) && undecided.size === 0 ? true : undefined;
      },
      (waitedMs) => (waitedMs > CLAIM_PATIENCE_MS || owner.idleMs < JUST_TYPED_MS ? true : undefined),
    );
    // A TUI that started this server shares its terminal, whichever session it shows.
    const host = [...this.#attached].find(
      ([, { pid, machine }]) => machine === hostname() && [process.pid, process.ppid].includes(pid),
    );
    return owner.tui || host?.[0];
  }

  /**
   * Waits until an answer, or a look at who is still there, gives something other than `undefined`.
   * @template T
   * @param {(id: string) => ToTui} question
   * @param {(message: ToServer) => T | undefined} hear
   * @param {(waitedMs: number) => T | undefined} check
   * @returns {Promise<T>}
   */
  #question(question, hear, check) {
    const id = randomUUID();
    const askedAt = Date.now();
    /** @type {PromiseWithResolvers<T>} */
    const { promise, resolve } = Promise.withResolvers();
    /** @param {T | undefined} verdict */
    const settle = (verdict) => verdict === undefined || resolve(verdict);
    const watch = setInterval(() => {
      this.#callTheSilent();
      this.#forgetTheDead();
      settle(check(Date.now() - askedAt));
    }, LIVENESS_INTERVAL_MS);
    this.#questions.set(id, (message) => void settle(hear(message)));
    this.send(question(id));
    return promise.finally(() => {
      clearInterval(watch);
      this.#questions.delete(id);
    });
  }

  /** One on another machine can only be asked whether it is alive. */
  #callTheSilent() {
    for (const tui of this.#attached.values()) {
      if (tui.machine === hostname() || tui.calledAt || Date.now() - tui.heardAt < SILENCE_MS) continue;
      tui.calledAt = Date.now();
      this.send({ type: "rollCall" });
    }
  }

  /** A TUI that was killed says no goodbye. */
  #forgetTheDead() {
    for (const [name, { pid, machine, calledAt = Date.now() }] of this.#attached) {
      if (machine === hostname() ? isRunning(pid) : Date.now() - calledAt < SILENCE_MS) continue;
      this.#attached.delete(name);
      this.onDeath?.();
    }
  }
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code !== "ESRCH";
  }
}
