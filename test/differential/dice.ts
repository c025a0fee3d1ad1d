import { createHash } from 'node:crypto';

/** Seeded chance, so that a seed names a cluster for good. */
export function diceOf(seed: number) {
  let throws = 0;
  return diceFrom(() => createHash('md5').update(`${seed}/${throws++}`).digest().readUInt32BE() / 2 ** 32);
}

export function diceFrom(fraction: () => number) {
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  const chance = (probability) => fraction() < probability;
  return {
    between,
    chance,
    pick: (...choices) => choices[between(0, choices.length - 1)],
    maybe: (probability, make) => (chance(probability) ? make() : undefined),
    times: (least, most, make) => Array.from({ length: between(least, most) }, (_, index) => make(index)),
    /** From one to `most` of the choices, with no repeats. */
    some: (choices, most = 2) => {
      const left = [...choices];
      const count = between(1, Math.min(most, left.length));
      return Array.from({ length: count }, () => left.splice(between(0, left.length - 1), 1)[0]);
    },
  };
}
export type Dice = ReturnType<typeof diceOf>;
