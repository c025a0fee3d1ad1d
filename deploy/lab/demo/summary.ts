// The demonstration's last word: nodes and cost as the API servers have them, beside what ebb says that it did.
import { connectBus } from '../../../actors/runtime/bus.ts';
import { Reason } from '../../../protocol/command.ts';
import { HOURS_A_MONTH } from '../../../protocol/prices/units.ts';
import type { Lab } from '../lab.ts';
import { holds, isDaemon } from '../objects.ts';
import { table } from '../table.ts';

type Figures = { name: string; nodes: number; cost: number; ready: number };

const money = (dollars: number) => `$${dollars.toFixed(2)}`;

export const figuresOf = ({ world, cost, plane }: Lab): Figures => ({
  name: plane.access.name,
  nodes: world.nodes.size,
  cost,
  ready: world.pods.all().filter((pod) => !isDaemon(pod) && !pod.metadata.deletionTimestamp && holds(pod, 'Ready'))
    .length,
});

const total = (all: Figures[]) =>
  all.reduce((a, b) => ({ name: 'Fleet', nodes: a.nodes + b.nodes, cost: a.cost + b.cost, ready: a.ready + b.ready }));

/** From ebb's history, which any NATS client can replay. */
export async function removedByReason(url: string): Promise<Record<Reason, number>> {
  const removed = { expired: 0, drifted: 0, empty: 0, underutilized: 0 };
  const bus = await connectBus({ url });
  try {
    for await (const { kind, event } of bus.replay({})) {
      if (kind === 'progress' && event.outcome === 'removed' && event.reason) removed[event.reason]++;
    }
    return removed;
  } finally {
    await bus.close();
  }
}

export function summary(before: Figures[], after: Figures[], removed: Record<Reason, number>): string {
  const row = (from: Figures, to: Figures) => [
    from.name,
    `${from.nodes} → ${to.nodes}`,
    `${money(from.cost)} → ${money(to.cost)}`,
    `${from.ready} → ${to.ready}`,
  ];
  const [from, to] = [total(before), total(after)];
  const saved = from.cost - to.cost;
  return [
    table([
      ['Cluster', 'Nodes', 'Cost an hour', 'Ready pods'],
      ...before.map((figures, index) => row(figures, after[index]!)),
      row(from, to),
    ]),
    '',
    `Nodes removed: ${Reason.options.map((reason) => `${removed[reason]} ${reason}`).join(', ')}.`,
    `Saved ${Math.round((100 * saved) / from.cost)}%, or $${Math.round(saved * HOURS_A_MONTH)} a month at the lab's invented prices.`,
  ].join('\n');
}
