// What the executor tells people: in the log, as JSON on the bus, and as Kubernetes Events.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { Blocker, Command, CommandRecord } from '../../protocol/command.ts';
import { dollars, stamp, type Progress } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { describeDrift } from '../../workers/rules/drift.ts';
import { deadlineOf, lifetimeOf } from '../../workers/rules/machines.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { RecordEvent } from './kube-events.ts';
import type { View } from './view.ts';

const MOST_BLOCKERS = 200;

type Options = { cluster: string; bus: Bus; clock: Clock; log: Log; dryRun: boolean; recordEvent?: RecordEvent };

const sum = (prices: (number | null)[]) =>
  prices.reduce((total, price) => (total === null || price === null ? null : total + price), 0);

export class Reporter {
  readonly forecast = { hits: 0, misses: 0 };
  /** Why proposed nodes have not been admitted. */
  blockers = new Map<string, Blocker>();
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  readonly event: RecordEvent = (event) => {
    if (!this.#options.dryRun) this.#options.recordEvent?.(event);
  };

  decision(id: string, { reason, remove, launch, moves, unplaced }: Command, view: View): void {
    const { cluster, bus, log, dryRun } = this.#options;
    const nodes = remove.map(({ name }) => name);
    const machines = nodes.flatMap((name) => view.machine(name) ?? []);
    const freed = sum(machines.map((machine) => view.priceOf(machine)));
    const spent = sum(launch.map(({ price }) => price));
    const saving = dollars(freed === null || spent === null ? null : freed - spent);
    const expiry = machines.map((machine) => ({
      node: machine.name,
      lifetimeMs: lifetimeOf(machine) ?? 0,
      overdueMs: view.now - deadlineOf(machine),
    }));
    bus.publish(subjects.decisions(cluster), {
      ...stamp(cluster, view.now),
      id,
      reason,
      dryRun,
      nodes,
      launches: launch.map(({ name, pool, instanceType, zone, capacityType, price }) => {
        return { name, pool, instanceType, zone, capacityType, price: dollars(price) };
      }),
      moves: moves.length,
      saving,
      currency: view.state.catalog.currency,
      ...(unplaced.length > 0 && { unplaced }),
      ...(reason === 'expired' && { expiry }),
      ...(reason === 'drifted' && {
        drift: machines.map((one) => ({ node: one.name, message: describeDrift(one) ?? '' })),
      }),
    });
    const types = launch.map(({ instanceType }) => instanceType ?? 'a new node').join(', ');
    const what = `${dryRun ? 'would remove' : 'removing'} ${nodes.join(', ')} (${reason})`;
    log.info({ id, moves: moves.length, saving }, types ? `${what} for ${types}` : what);
    const together = nodes.length > 1 ? `, one of ${nodes.length} in its command` : '';
    const note = `ebb will remove this node (${reason})${together}, ${types ? `once it has launched ${types}` : 'with no replacement'}`;
    for (const about of nodes) this.event({ about, reason: 'RemovalPlanned', note });
  }

  phase(node: string, { id, phase, reason }: CommandRecord, message: string): void {
    this.#progress({ id, node, reason, phase, message });
    this.#options.log.debug({ id }, `${node}: ${message}`);
    if (phase === 'draining') {
      this.event({ about: node, reason: 'Draining', note: `ebb has tainted this node (${reason}) to move its pods` });
    } else if (phase === 'deleting') {
      this.event({ about: node, reason: 'Drained', note: `ebb has emptied this node (${reason}), and it can go` });
    }
  }

  /** `to` is the node that its successor is forecast to land on. */
  moved(pod: PodFact, { reason }: CommandRecord, how: 'Evicted' | 'Surging', to: string | undefined): void {
    const what = how === 'Evicted' ? 'evicted this pod' : 'will evict this pod once its successor is Ready,';
    const forecast = to ? `; its successor should land on ${to}` : '';
    this.event({ about: pod, reason: how, note: `ebb ${what} to remove node ${pod.node} (${reason})${forecast}` });
  }

  outcome(node: string, { id, reason }: CommandRecord, outcome: 'removed' | 'kept', message: string): void {
    this.#progress({ id, node, reason, outcome, message });
    this.#options.log.info({ id }, `${outcome} ${node}: ${message}`);
    if (outcome === 'kept')
      this.event({ about: node, reason: 'RemovalCancelled', note: `ebb has given this node back: ${message}` });
  }

  report(leader: boolean): void {
    const { cluster, bus, clock, dryRun } = this.#options;
    bus.publish(subjects.executorReport(cluster), {
      ...stamp(cluster, clock.now()),
      leader,
      dryRun,
      forecast: this.forecast,
      blockers: [...this.blockers].slice(0, MOST_BLOCKERS).map(([node, blocker]) => ({ node, ...blocker })),
    });
  }

  #progress(progress: Omit<Progress, 'cluster' | 'time'>): void {
    const { cluster, bus, clock } = this.#options;
    bus.publish(subjects.progress(cluster), { ...stamp(cluster, clock.now()), ...progress });
  }
}
