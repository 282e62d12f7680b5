// Spaces out an observer's calls, so that however fast the steps come, watching them takes a small share of the time.

const INTERVAL_MS = 1000;

/** @template T */
export class Pacer {
  /** @type {Map<string, {waiting: T[], latest: T, timer: NodeJS.Timeout}>} The sessions that had a call lately. */
  #sessions = new Map();

  /**
   * @param {(items: [T, ...T[]]) => void} deliver
   * @param {(earlier: T, later: T) => boolean} [supersedes] Where it holds, the earlier need not be delivered;
   *   where it does not, both are at once. Without it, all that waited is delivered together.
   */
  constructor(deliver, supersedes) {
    this.deliver = deliver;
    this.supersedes = supersedes;
  }

  /**
   * @param {string} session
   * @param {T} item
   */
  add(session, item) {
    const lately = this.#sessions.get(session);
    if (lately && (this.supersedes?.(lately.latest, item) ?? true)) {
      if (this.supersedes) lately.waiting = [];
      lately.waiting.push(item);
      lately.latest = item;
      return;
    }
    this.flush(session);
    this.deliver([item]);
    this.#pause(session, item);
  }

  /** @param {string} [session] Without one, every session's. */
  flush(session) {
    for (const [id, { waiting, timer }] of this.#sessions) {
      if (session !== undefined && id !== session) continue;
      clearTimeout(timer);
      this.#sessions.delete(id);
      const [first, ...others] = waiting;
      if (first) this.deliver([first, ...others]);
    }
  }

  /**
   * @param {string} session
   * @param {T} latest
   */
  #pause(session, latest) {
    const timer = setTimeout(() => {
      const last = this.#sessions.get(session)?.waiting.at(-1);
      this.flush(session);
      if (last) this.#pause(session, last);
    }, INTERVAL_MS);
    this.#sessions.set(session, { waiting: [], latest, timer });
  }
}
