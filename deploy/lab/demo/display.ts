import colors from 'picocolors';
import { Reason } from '../../../protocol/command.ts';
import type { Decision, Progress } from '../../../protocol/events.ts';
import { HOURS_A_MONTH } from '../../../protocol/prices/units.ts';
import type { Lab } from '../lab.ts';
import { holds, isDaemon } from '../objects.ts';
import { table } from '../table.ts';

const BAR_WIDTH = 16;
const TINTS = { expired: colors.magenta, drifted: colors.yellow, empty: colors.cyan, underutilized: colors.green };

type Figures = { nodes: number; cost: number; ready: number };

const money = (dollars: number) => `$${dollars.toFixed(2)}`;

const figuresOf = ({ world, cost }: Lab): Figures => ({
  nodes: world.nodes.size,
  cost,
  ready: world.pods.all().filter((pod) => !isDaemon(pod) && !pod.metadata.deletionTimestamp && holds(pod, 'Ready'))
    .length,
});

const total = (all: Figures[]) =>
  all.reduce((a, b) => ({ nodes: a.nodes + b.nodes, cost: a.cost + b.cost, ready: a.ready + b.ready }));

/** Tells what ebb says that it does, beside nodes and cost as the API servers have them. */
export class Display {
  readonly #labs: Lab[];
  readonly #before: Figures[];
  readonly #began = Date.now();
  readonly #reasons = new Map<string, Reason>();
  readonly #removed = { expired: 0, drifted: 0, empty: 0, underutilized: 0 };

  constructor(labs: Lab[]) {
    this.#labs = labs;
    this.#before = labs.map(figuresOf);
    this.#line('fleet', ' '.repeat(13), 'as ebb finds it');
  }

  /** The reasons for which no node has been removed yet. */
  get unseen(): Reason[] {
    return Reason.options.filter((reason) => this.#removed[reason] === 0);
  }

  decision({ cluster, id, reason, launches }: Decision): void {
    this.#reasons.set(`${cluster} ${id}`, reason);
    const types = launches.map(({ instanceType }) => instanceType).join(', ');
    if (types) this.#line(cluster, TINTS[reason](reason.padEnd(13)), `launching ${types}`);
  }

  progress({ cluster, id, node, outcome, message }: Progress): void {
    const reason = this.#reasons.get(`${cluster} ${id}`);
    if (!reason || !outcome) return;
    if (outcome === 'removed') this.#removed[reason]++;
    this.#line(
      cluster,
      TINTS[reason](reason.padEnd(13)),
      outcome === 'removed' ? `removed ${node}` : `kept ${node}: ${message}`,
    );
  }

  summary(): string {
    const after = this.#labs.map(figuresOf);
    const row = (name: string, from: Figures, to: Figures) => [
      name,
      `${from.nodes} → ${to.nodes}`,
      `${money(from.cost)} → ${money(to.cost)}`,
      `${from.ready} → ${to.ready}`,
    ];
    const [from, to] = [total(this.#before), total(after)];
    const saved = from.cost - to.cost;
    return [
      table([
        ['Cluster', 'Nodes', 'Cost an hour', 'Ready pods'],
        ...this.#labs.map((lab, index) => row(lab.plane.access.name, this.#before[index]!, after[index]!)),
        row('Fleet', from, to),
      ]),
      '',
      `Nodes removed: ${Reason.options.map((reason) => `${this.#removed[reason]} ${reason}`).join(', ')}.`,
      `Saved ${Math.round((100 * saved) / from.cost)}%, or $${Math.round(saved * HOURS_A_MONTH)} a month at the lab's invented prices.`,
    ].join('\n');
  }

  #line(cluster: string, reason: string, words: string): void {
    const { nodes, cost } = total(this.#labs.map(figuresOf));
    const clock = new Date(Date.now() - this.#began).toISOString().slice(15, 19);
    const bar = '█'.repeat(Math.round(BAR_WIDTH * Math.min(1, cost / total(this.#before).cost))).padEnd(BAR_WIDTH, '░');
    const figures = `${String(nodes).padStart(2)} nodes ${money(cost).padStart(6)}/h`;
    console.log(`${colors.dim(clock)} ${bar} ${figures}  ${cluster.padEnd(5)} ${reason} ${words}`);
  }
}
