// Calls the tools that want a hook, in order, and applies what they answer. A tool's fault changes nothing.

import { existsSync } from "node:fs";
import { PROTOCOL } from "../protocol.js";
import { holds, isContainer, keysOf, valueAt } from "./conditions.js";
import { applyPatches, applyStanding } from "./patches.js";
import { causeOf, runCommand, Timeout, wellFormedJson } from "./process.js";
import { Records } from "./records.js";
import { Reporter } from "./reporter.js";
import { loadRoster } from "./roster.js";

/** @import { Effect, Host, Patch, Payload, Reply, Subscription, Tool } from "../protocol.js" */

/**
 * @typedef {object} Occasion One firing of a hook.
 * @property {string} hook
 * @property {Payload} payload
 * @property {string} [session]
 * @property {string} [stage] Tells apart the calls that make up one request.
 */

/**
 * @typedef {object} Listener A subscription, and what is remembered of it.
 * @property {Tool} tool
 * @property {Subscription} wants
 * @property {Map<string, {key: string, reply: Reply}>} replies The last one, by stage and session.
 * @property {Map<string, Patch[]>} standing By stage and session, and the latest by stage alone.
 * @property {boolean} spent
 * @property {"overdue" | "retrying"} [slow] Set from a missed deadline until it next answers in time.
 */

/**
 * @typedef {object} Surroundings
 * @property {Host} host
 * @property {string} directory
 * @property {() => boolean} hasTui
 * @property {(effect: Effect, about: {tool?: string, session?: string, topic?: string}) => void} perform
 * @property {(loan: import("../link.js").Loan) => Promise<unknown>} [borrowTerminal] A TUI's reply, if one takes the call.
 */

const DEADLINE_MS = 3000;
const OBSERVER_DEADLINE_MS = 15_000;
const REMEMBERED = 256;

/** A tool's deliberate "no", for the host to pass on. */
export class Refusal extends Error {}

export class Toolbox {
  #startedAt = Date.now();
  /** @type {Map<string, Listener[]>} */
  #listeners = new Map();
  /** @type {Map<object, Promise<unknown>>} The end of each tool's line of calls that nobody waits for. */
  #lines = new Map();

  /** @param {Surroundings} surroundings */
  constructor(surroundings) {
    this.surroundings = surroundings;
    this.records = new Records(surroundings.directory);
    this.reporter = new Reporter(this.records, (toast, topic) => surroundings.perform(toast, { topic }));
    this.tools = loadRoster(surroundings, this.records, this.reporter).then((tools) => {
      for (const tool of tools) {
        for (const wants of tool.manifest.hooks ?? []) {
          const listener = { tool, wants, replies: new Map(), standing: new Map(), spent: false };
          this.#listeners.set(wants.on, [...(this.#listeners.get(wants.on) ?? []), listener]);
        }
      }
      return tools;
    });
  }

  /** Every tool's slash commands. */
  async commands() {
    return (await this.tools).flatMap((tool) =>
      (tool.manifest.commands ?? []).map((command) => ({ ...command, tool })),
    );
  }

  /** @returns {Promise<Record<string, string>>} Every tool's variables for the commands that the host runs. */
  async env() {
    return Object.assign({}, ...(await this.tools).map((tool) => tool.manifest.env));
  }

  /** @param {string} hook */
  async wanted(hook) {
    await this.tools;
    return this.#listeners.has(hook);
  }

  /**
   * Changes the payload in place. Throws a `Refusal`, and nothing else.
   * @param {Occasion} occasion
   */
  async fire(occasion) {
    await this.tools;
    const listeners = this.#listeners.get(occasion.hook) ?? [];
    for (const listener of listeners) {
      const input = !listener.wants.observe && this.#inputFor(listener, occasion);
      if (input) await this.#consult(listener, occasion, input);
    }
    for (const listener of listeners) {
      const input = listener.wants.observe && this.#inputFor(listener, occasion);
      if (input) this.#later(listener.tool, () => this.#replyOf(listener, occasion, input));
    }
  }

  /**
   * Puts a question to one tool: a slash command, or a panel's rows.
   * @param {Tool} tool
   * @param {Occasion} occasion
   * @returns {Promise<Reply>}
   */
  ask(tool, occasion) {
    return this.#call(tool, occasion, this.#encode(occasion, occasion.payload), OBSERVER_DEADLINE_MS);
  }

  /**
   * Makes a `terminal` call from this process, for as long as it takes. A failure is a refusal.
   * @param {import("../link.js").Loan} loan
   * @returns {Promise<Reply>}
   */
  async callWithTerminal({ tool: name, session, payload, ifLost }) {
    try {
      const tool = (await this.tools).find((known) => known.name === name);
      if (!tool) throw new Error("it is not among this TUI's tools");
      const input = this.#encode({ hook: "terminal", session, payload }, payload);
      const { directory } = this.surroundings;
      return checkReply((await runCommand([...tool.command, "hook"], { directory, input, hasTerminal: true })).answer);
    } catch (error) {
      return { refuse: `${name} failed, so nothing was sent: ${causeOf(error)}. ${ifLost}` };
    }
  }

  /**
   * Runs work that leads to a hook beside the request, in order, and before the host exits.
   * @param {() => Promise<void>} work
   */
  beside(work) {
    this.#later(this, work);
  }

  /** Waits for the calls that run beside the request, and for any that they are joined by meanwhile. */
  async drain() {
    await this.tools;
    while (this.#lines.size > 0) await Promise.all(this.#lines.values());
    await this.records.flushed();
  }

  /**
   * @param {Listener} listener
   * @param {Occasion} occasion
   * @param {string} input
   */
  async #consult(listener, occasion, input) {
    const { tool, wants, standing } = listener;
    const fallBack = () => {
      const patches = standing.get(slotOf(occasion)) ?? standing.get(occasion.stage ?? "");
      applyStanding(patches ?? [], occasion.payload);
    };
    if (listener.slow && !wants.failClosed) {
      if (listener.slow === "overdue") this.#retry(listener, occasion, input);
      return fallBack();
    }

    let refusal;
    try {
      const reply = await this.#replyOf(listener, occasion, input, (patches) =>
        applyPatches(patches, occasion.payload),
      );
      refusal = reply.refuse;
    } catch (error) {
      if (error instanceof Timeout) listener.slow = "overdue";
      if (wants.failClosed) refusal = `${tool.name} failed, so nothing was sent: ${causeOf(error)}`;
      else fallBack();
    }
    if (refusal) throw new Refusal(refusal);
  }

  /**
   * Gives a slow tool its chance to recover, with no step waiting for it.
   * @param {Listener} listener
   * @param {Occasion} occasion
   * @param {string} input
   */
  #retry(listener, occasion, input) {
    listener.slow = "retrying";
    listener.replies.clear();
    this.#later(listener.tool, async () => {
      const failure = await this.#replyOf(listener, occasion, input).catch((error) => error);
      listener.slow = failure instanceof Timeout ? "overdue" : undefined;
    });
  }

  /**
   * @param {Listener} listener
   * @param {Occasion} occasion
   * @param {string} input
   * @param {(patches: Patch[]) => void} [apply]
   */
  async #replyOf({ tool, wants, replies, standing }, occasion, input, apply) {
    const slot = slotOf(occasion);
    const last = replies.get(slot);
    const key = Array.isArray(wants.reuse)
      ? JSON.stringify(wants.reuse.map((pointer) => valueAt(occasion.payload, keysOf(pointer))))
      : input;
    if (last?.key === key) {
      // A copy, since the host keeps and may change the values that it is given.
      apply?.(structuredClone(last.reply.patches ?? []));
      return last.reply;
    }

    const usual = wants.observe ? OBSERVER_DEADLINE_MS : DEADLINE_MS;
    const deadlineMs = wants.deadlineMs ?? (wants.failClosed ? undefined : usual);
    const reply = await this.#call(tool, occasion, input, deadlineMs, apply);
    if (wants.reuse) remember(replies, slot, { key, reply });
    if (reply.standing) {
      remember(standing, slot, reply.patches ?? []);
      remember(standing, occasion.stage ?? "", reply.patches ?? []);
    }
    for (const effect of reply.effects ?? [])
      this.surroundings.perform(effect, { tool: tool.name, session: occasion.session });
    return reply;
  }

  /**
   * @param {Tool} tool
   * @param {Occasion} occasion
   * @param {string} input
   * @param {number | undefined} deadlineMs
   * @param {(patches: Patch[]) => void} [apply]
   * @returns {Promise<Reply>}
   */
  async #call(tool, { hook, session }, input, deadlineMs, apply) {
    try {
      const { directory } = this.surroundings;
      const { answer, remarks } = await runCommand([...tool.command, "hook"], { directory, input, deadlineMs });
      let reply = checkReply(answer);
      if (reply.terminal && apply) {
        const loan = { tool: tool.name, session, payload: reply.terminal.payload, ifLost: reply.terminal.ifLost ?? "" };
        reply = checkReply((await this.surroundings.borrowTerminal?.(loan)) ?? (await this.callWithTerminal(loan)));
      }
      apply?.(reply.patches ?? []);
      this.reporter.succeeded(tool.name, hook, remarks);
      return reply;
    } catch (error) {
      this.reporter.failed(tool.name, hook, error);
      throw error;
    }
  }

  /**
   * @param {Listener} listener
   * @param {Occasion} occasion
   * @returns {string | undefined} Nothing, when this occasion is not for this listener.
   */
  #inputFor(listener, occasion) {
    const { fields, when, once, whileExists } = listener.wants;
    const { payload } = occasion;
    if (listener.spent || (fields?.length && !fields.some((field) => payload[field] !== undefined))) return undefined;
    try {
      if (when && !when.some((condition) => holds(condition, payload))) return undefined;
      if (whileExists?.every((path) => !existsSync(path.replace("{session}", occasion.session ?? ""))))
        return undefined;
      listener.spent = Boolean(once);
      const sent = Object.entries(payload).filter(
        ([field, value]) => !fields || !isContainer(value) || fields.includes(field),
      );
      return this.#encode(occasion, Object.fromEntries(sent));
    } catch (error) {
      // Another plugin has put something there that is not JSON.
      this.reporter.failed(listener.tool.name, occasion.hook, error);
      return undefined;
    }
  }

  /**
   * @param {Occasion} occasion
   * @param {Payload} payload
   */
  #encode({ hook, session }, payload) {
    const { host, directory, hasTui } = this.surroundings;
    const startedAt = this.#startedAt;
    return wellFormedJson({ protocol: PROTOCOL, hook, host, directory, session, tui: hasTui(), startedAt, payload });
  }

  /**
   * @param {object} owner
   * @param {() => Promise<unknown>} work Its failure has been reported by the time it rejects.
   */
  #later(owner, work) {
    /** @type {Promise<unknown>} */
    const line = (this.#lines.get(owner) ?? Promise.resolve())
      .then(work)
      .catch(() => {})
      .then(() => this.#lines.get(owner) === line && this.#lines.delete(owner));
    this.#lines.set(owner, line);
  }
}

/** @param {Occasion} occasion */
function slotOf({ stage = "", session = "" }) {
  return `${stage} ${session}`;
}

/**
 * @template T
 * @param {Map<string, T>} memory
 * @param {string} key
 * @param {T} value
 */
export function remember(memory, key, value) {
  memory.delete(key);
  memory.set(key, value);
  if (memory.size > REMEMBERED) memory.delete(memory.keys().next().value ?? key);
}

/**
 * @param {any} reply
 * @returns {Reply}
 */
function checkReply(reply) {
  const sound =
    isContainer(reply) &&
    !Array.isArray(reply) &&
    [reply.patches, reply.effects, reply.rows].every(
      (list) => list === undefined || (Array.isArray(list) && list.every(isContainer)),
    ) &&
    ["undefined", "string"].includes(typeof reply.refuse);
  if (!sound) throw new Error("what it printed is not a reply");
  return reply;
}
