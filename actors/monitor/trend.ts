// A cluster's cost over the last day, beside what ebb has done to it.
import type { Decision, Progress, TrendPoint } from '../../protocol/events.ts';

const DAY_MS = 24 * 3_600_000;
/** Every status carries them all. */
const MOST_POINTS = 100;
const MOST_COMMANDS = 5000;

export class Trend {
  readonly points: TrendPoint[] = [];
  readonly #commands = new Map<string, { nodes: Set<string>; saving: number }>();
  readonly #totals = { removed: 0, saving: 0 };

  noteDecision({ id, dryRun, nodes, saving }: Decision): void {
    if (dryRun) return;
    if (this.#commands.size >= MOST_COMMANDS) this.#commands.delete(this.#commands.keys().next().value!);
    this.#commands.set(id, { nodes: new Set(nodes), saving: saving ?? 0 });
  }

  /** A saving counts only once every node of its command has gone. */
  noteProgress({ id, node, outcome }: Progress): void {
    if (outcome === 'kept') this.#commands.delete(id);
    if (outcome !== 'removed') return;
    this.#totals.removed++;
    const command = this.#commands.get(id);
    if (!command?.nodes.delete(node) || command.nodes.size > 0) return;
    this.#totals.saving += command.saving;
    this.#commands.delete(id);
  }

  /** Adds a point if anything has changed since the last. */
  noteCost(cost: number | null, now: number): void {
    const last = this.points.at(-1);
    if (last?.cost === cost && last.removed === this.#totals.removed) return;
    this.points.push({ time: new Date(now).toISOString(), cost, ...this.#totals });
    const ages = () => this.points.map(({ time }) => now - Date.parse(time));
    if (ages()[1]! > DAY_MS) this.points.shift();
    if (this.points.length > MOST_POINTS) this.points.splice(leastMissed(ages()), 1);
  }
}

/** The inner point whose neighbours are closest for their age, so that the recent past keeps the most detail. */
function leastMissed(ages: number[]): number {
  const gaps = ages.slice(2).map((newer, index) => (ages[index]! - newer) / Math.sqrt(ages[index]! + 1));
  return gaps.indexOf(Math.min(...gaps)) + 1;
}
