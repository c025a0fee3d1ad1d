import { createHash } from 'node:crypto';

/** The same numbers for the same seed, on every machine. */
export class Random {
  #block: Buffer;
  #offset = 0;

  constructor(seed: string) {
    this.#block = createHash('sha512').update(seed).digest();
  }

  /** At least `low` and below `high`. */
  between(low: number, high: number): number {
    if (this.#offset === this.#block.length) {
      [this.#block, this.#offset] = [createHash('sha512').update(this.#block).digest(), 0];
    }
    const fraction = this.#block.readUInt32LE(this.#offset) / 2 ** 32;
    this.#offset += 4;
    return low + fraction * (high - low);
  }

  chance = (probability: number) => this.between(0, 1) < probability;
  pick = <T>(items: readonly T[]): T => items[Math.floor(this.between(0, items.length))]!;
}
