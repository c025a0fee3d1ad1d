// What has happened in one cluster since this process first heard of it.
import { Counter, type Registry } from 'prom-client';
import { Reason } from '../../protocol/command.ts';
import type { Decision, Progress, Status } from '../../protocol/events.ts';

/** Nodes whose drain is being timed. More than a cluster has means that their ends were missed. */
const MOST_TIMED = 5000;

const REASON = { reason: Reason.options };
const COUNTERS = {
  ebb_decisions_total: {
    help: 'Commands admitted, or in a dry run announced.',
    labels: { ...REASON, decision: ['delete', 'replace'] },
  },
  ebb_nodes_launched_total: { help: 'Replacements that admitted commands asked for.', labels: REASON },
  ebb_nodes_removed_total: { help: 'Nodes of commands that have gone.', labels: REASON },
  ebb_nodes_given_back_total: { help: 'Nodes of commands that were kept after all.', labels: REASON },
  ebb_drains_total: { help: 'Drains that ended with an empty node.', labels: {} },
  ebb_drain_seconds_total: { help: 'The time that those took, from the taint on.', labels: {} },
  ebb_unplaced_pods_total: { help: 'Pods left with nowhere to go by a node past its deadline.', labels: {} },
  ebb_pods_moved_total: {
    help: 'Evicted pods, by whether their successor landed where it was forecast to.',
    labels: { forecast: ['hit', 'miss'] },
  },
} satisfies Record<string, { help: string; labels: Record<string, string[]> }>;
type Name = keyof typeof COUNTERS;

const combinations = (lists: string[][]) =>
  lists.reduce<string[][]>((all, list) => all.flatMap((some) => list.map((one) => [...some, one])), [[]]);

export class Tally {
  readonly #counts = new Map<string, number>();
  readonly #drainingSince = new Map<string, number>();
  #forecast?: Status['forecast'];

  count(name: Name, labels: string[]): number {
    return this.#counts.get([name, ...labels].join()) ?? 0;
  }

  noteDecision({ reason, launches, unplaced = [], dryRun }: Decision): void {
    this.#add(1, 'ebb_decisions_total', reason, launches.length > 0 ? 'replace' : 'delete');
    if (dryRun) return;
    this.#add(launches.length, 'ebb_nodes_launched_total', reason);
    this.#add(unplaced.length, 'ebb_unplaced_pods_total');
  }

  noteProgress({ node, reason, phase, outcome, time }: Progress): void {
    const since = this.#drainingSince.get(node);
    this.#drainingSince.delete(node);
    if (this.#drainingSince.size >= MOST_TIMED) this.#drainingSince.clear();
    if (phase === 'draining') this.#drainingSince.set(node, Date.parse(time));
    if (phase === 'deleting' && since !== undefined) {
      this.#add(1, 'ebb_drains_total');
      this.#add(Math.max(0, Date.parse(time) - since) / 1000, 'ebb_drain_seconds_total');
    }
    if (outcome && reason)
      this.#add(1, outcome === 'removed' ? 'ebb_nodes_removed_total' : 'ebb_nodes_given_back_total', reason);
  }

  /** The executor counts from its own start, so only what it adds from here on is taken. */
  noteStatus({ forecast }: Status): void {
    const { hits, misses } = this.#forecast ?? forecast;
    this.#add(Math.max(0, forecast.hits - hits), 'ebb_pods_moved_total', 'hit');
    this.#add(Math.max(0, forecast.misses - misses), 'ebb_pods_moved_total', 'miss');
    this.#forecast = forecast;
  }

  #add(amount: number, name: Name, ...labels: string[]): void {
    this.#counts.set([name, ...labels].join(), this.count(name, labels) + amount);
  }
}

/** Every series is there from the start, at 0, or Prometheus would miss its first increase. */
export function registerCounters(registry: Registry, tallies: () => Iterable<[string, Tally]>): void {
  for (const [name, { help, labels }] of Object.entries(COUNTERS)) {
    const series = combinations(Object.values(labels));
    new Counter({
      name,
      help,
      labelNames: ['cluster', ...Object.keys(labels)],
      registers: [registry],
      collect() {
        this.reset();
        for (const [cluster, tally] of tallies())
          for (const values of series) this.labels(cluster, ...values).inc(tally.count(name as Name, values));
      },
    });
  }
}
