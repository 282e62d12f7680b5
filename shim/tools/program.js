// A command that answers for a tool. One that has wasted a step's time is not waited for until it has recovered.

/** It is tried again after this many times as long as it took to fail. */
const REST_FACTOR = 10;

export class Program {
  /** @type {Set<object>} The subscriptions on which it was last slow, or itself if it may be slow on any. */
  #suspects = new Set();
  #restsUntil = 0;

  /** @param {import("./caller.js").Named} tool */
  constructor({ name, command, standsIn }) {
    this.standsIn = standsIn;
    this.name = name;
    this.command = command;
  }

  /** @param {object} subscription */
  isBenched(subscription) {
    return this.#suspects.has(this) || this.#suspects.has(subscription);
  }

  /**
   * @param {number} wastedMs
   * @param {object} [subscription]
   */
  bench(wastedMs, subscription = this) {
    // After a stand-in there is nobody, so it is asked whatever it has not failed at.
    this.#suspects.add(this.standsIn ? subscription : this).add(subscription);
    this.#restsUntil = Date.now() + REST_FACTOR * wastedMs;
  }

  /** @param {object} subscription One that it has answered in time. */
  restore(subscription) {
    this.#suspects.delete(this);
    this.#suspects.delete(subscription);
  }

  /**
   * Makes a call that nobody waits for, if it has rested enough and no other such call is under way.
   * @param {() => Promise<unknown>} call
   */
  retry(call) {
    if (Date.now() < this.#restsUntil) return;
    this.#restsUntil = Number.POSITIVE_INFINITY;
    void call()
      .catch(() => {})
      .then(() => {
        if (this.#restsUntil === Number.POSITIVE_INFINITY) this.#restsUntil = 0;
      });
  }
}
