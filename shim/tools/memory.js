// What is remembered of a subscription's replies: those that spare a call, and the patches that outlast a failure.

import { pointedAt } from "./conditions.js";
import { Lease } from "./lease.js";
import { Recent } from "./recent.js";

/** @import { Occasion, Patch, Reply, Subscription } from "../protocol.js" */

export class Memory {
  /** @type {Recent<{key: string, reply: Reply}>} The last one, by stage and session. */
  #replies = new Recent();
  /** @type {Recent<{lease: Lease, reply: Reply}>} By session, until its turn ends. */
  #leases = new Recent();
  /** @type {Recent<Patch[]>} By stage and session, and the latest by stage alone. */
  #standing = new Recent();

  /** @param {Subscription["reuse"]} reuse */
  constructor(reuse) {
    this.reuse = reuse;
  }

  /**
   * @param {Occasion} occasion
   * @returns {Reply | undefined} What the tool would answer, if that is known.
   */
  recall(occasion) {
    const leased = this.#leases.get(occasion.session ?? "");
    if (leased?.lease.covers(occasion.payload)) return leased.reply;
    const last = this.#replies.get(slotOf(occasion));
    return last && last.key === this.#keyOf(occasion) ? last.reply : undefined;
  }

  /**
   * The payload is read now, before any patch has changed it. The reply counts only once its patches have fitted.
   * @param {Occasion} occasion
   * @param {Reply} reply
   * @returns {() => void} What keeps it.
   */
  prepare(occasion, reply) {
    const { session = "", stage = "", payload } = occasion;
    const { patches = [] } = reply;
    const key = this.reuse && this.#keyOf(occasion);
    const lease = reply.lease && new Lease(reply.lease, payload);
    return () => {
      if (key) this.#replies.set(slotOf(occasion), { key, reply });
      if (reply.standing) this.#standing.set(slotOf(occasion), patches).set(stage, patches);
      if (lease) this.#leases.set(session, { lease, reply });
      else this.#leases.delete(session);
    };
  }

  /** @param {Occasion} occasion */
  standing(occasion) {
    return this.#standing.get(slotOf(occasion)) ?? this.#standing.get(occasion.stage ?? "") ?? [];
  }

  /**
   * A lease holds a whole history, which is not worth its memory between turns.
   * @param {string} session
   */
  endLease(session) {
    this.#leases.delete(session);
  }

  /** @param {Occasion} occasion */
  #keyOf({ payload }) {
    return JSON.stringify(
      Array.isArray(this.reuse) ? this.reuse.map((pointer) => pointedAt(payload, pointer)) : payload,
    );
  }
}

/** @param {Occasion} occasion */
function slotOf({ stage = "", session = "" }) {
  return `${stage} ${session}`;
}
