// What the executor tells people: in the log, and as JSON on the bus.
import type { Blocker, Command, CommandRecord } from '../../protocol/command.ts';
import { dollars, stamp, type Progress } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { describeDrift } from '../../workers/rules/drift.ts';
import { deadlineOf, lifetimeOf } from '../../workers/rules/machines.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { View } from './view.ts';

const MOST_BLOCKERS = 200;

type Options = { cluster: string; bus: Bus; clock: Clock; log: Log; dryRun: boolean };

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
      ...(unplaced.length > 0 && { unplaced }),
      ...(reason === 'expired' && { expiry }),
      ...(reason === 'drifted' && {
        drift: machines.map((one) => ({ node: one.name, message: describeDrift(one) ?? '' })),
      }),
    });
    const types = launch.map(({ instanceType }) => instanceType ?? 'a new node').join(', ');
    const what = `${dryRun ? 'would remove' : 'removing'} ${nodes.join(', ')} (${reason})`;
    log.info({ id, moves: moves.length, saving }, types ? `${what} for ${types}` : what);
  }

  phase(node: string, { id, phase }: CommandRecord, message: string): void {
    this.#progress({ id, node, phase, message });
    this.#options.log.debug({ id }, `${node}: ${message}`);
  }

  outcome(node: string, { id }: CommandRecord, outcome: 'removed' | 'kept', message: string): void {
    this.#progress({ id, node, outcome, message });
    this.#options.log.info({ id }, `${outcome} ${node}: ${message}`);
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
