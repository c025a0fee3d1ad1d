/** A search is long, so the more there is to do, or the larger the cluster, the less often one is made. */
const BUSY_MS = { least: 30_000, perNodeToGo: 250 };
const IDLE_MS = { perPod: 10, most: 30_000, unchanged: 300_000 };

/** `gist` stays the same for as long as a search would most likely come out the same. */
type Look = { now: number; pods: number; toGo: number; gist: number[] };

/** When to look for a wholly new end state. */
export class SecondThoughts {
  #last: Look | undefined;

  get none(): boolean {
    return !this.#last;
  }

  /** A yes is taken to be acted on. */
  areDue(look: Look, urgent: boolean): boolean {
    const due = urgent || !this.#last || look.now - this.#last.now >= restAfter(this.#last, look);
    if (due) this.#last = look;
    return due;
  }
}

function restAfter(last: Look, { pods, toGo, gist }: Look): number {
  if (toGo > 0) return BUSY_MS.least + BUSY_MS.perNodeToGo * toGo;
  return gist.join() === last.gist.join() ? IDLE_MS.unchanged : Math.min(IDLE_MS.most, IDLE_MS.perPod * pods);
}
