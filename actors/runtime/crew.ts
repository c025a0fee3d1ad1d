// The processes of one `ebb run`, and which clusters each of them serves.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Role } from '../../protocol/events.ts';
import { Duty } from '../../protocol/presence.ts';
import type { Roster } from '../kubernetes/roster.ts';
import type { Assignment } from './assignment.ts';
import type { Bus } from './bus.ts';
import { systemClock as clock } from './clock.ts';
import { every } from './every.ts';
import type { Log } from './log.ts';
import { discoverClusters } from './placement/discovery.ts';
import { BEAT_MS, Placement } from './placement/placement.ts';
import { RoleProcess } from './role-supervisor.ts';

/** For so long, a cluster that could not be reached from here goes to any replica that can reach it. */
const LOCKED_OUT_MS = 10 * 60_000;

export type CrewOptions = {
  assignments: Assignment[];
  /** The clusters that it has credentials for, if it has an ingest. */
  roster?: Roster;
  /** The clusters that were named. With neither these nor a roster, it finds them on the bus. */
  named?: string[];
  /** Absent for a private server, where there is nobody to share with. */
  shared?: Bus;
  log: Log;
};

/** A dry run stands by in every duty, or its selectors would plan for executors that act. */
export function precedenceOf(duty: Duty, assignments: Pick<Assignment, 'role' | 'dryRun'>[]): number {
  if (duty === 'ingest' && !assignments.some(({ role }) => role === 'executor')) return 0;
  return assignments.some(({ dryRun }) => dryRun) ? 1 : 2;
}

export class Crew {
  readonly processes: Map<Role, RoleProcess>;
  readonly #options: CrewOptions;
  readonly #ended = new AbortController();
  readonly #offers: () => string[];
  readonly #placements = new Map<Duty, Placement>();
  readonly #lockedOutAt = new Map<string, number>();

  constructor(options: CrewOptions) {
    const { assignments, roster, named, shared: bus, log } = (this.#options = options);
    const { signal } = this.#ended;
    this.processes = new Map(assignments.map((assignment) => [assignment.role, new RoleProcess(assignment, log)]));
    this.#offers = roster
      ? () => [...roster.contexts.keys()]
      : named
        ? () => named
        : discoverClusters(bus!, clock, signal);

    const member = { replica: `${hostname()}/${randomUUID()}`, pinnedTo: named?.length === 1 ? named[0] : undefined };
    for (const duty of Duty.options.filter((role) => this.processes.has(role))) {
      const precedence = precedenceOf(duty, assignments);
      if (bus) this.#placements.set(duty, new Placement({ ...member, duty, precedence, bus, clock, signal }));
    }
    void every(BEAT_MS, clock, signal, () => this.#assign());
  }

  async stop(): Promise<void> {
    // The executor needs snapshots while it takes its taints off.
    await this.processes.get('executor')?.stop();
    await Promise.all([...this.processes.values()].map((process) => process.stop()));
    this.#ended.abort();
    for (const placement of this.#placements.values()) placement.leave();
  }

  #assign(): void {
    const offers = this.#offers();
    for (const duty of Duty.options) {
      const process = this.processes.get(duty);
      if (!process) continue;
      const executor = duty === 'ingest' ? this.processes.get('executor') : undefined;
      const cleaningUp = executor?.report.running ?? [];
      const running = [...process.report.running, ...cleaningUp];
      const lockedOut = duty === 'ingest' ? this.#lockedOut(process) : [];
      const share = this.#placements.get(duty)?.beat({ offers, lockedOut, running }) ?? offers;
      const contexts = duty === 'ingest' ? this.#options.roster?.contexts : undefined;
      executor?.serve(share, contexts);
      process.serve([...share, ...cleaningUp], contexts);
    }
  }

  #lockedOut({ report: { running, lockedOut } }: RoleProcess): string[] {
    for (const cluster of running) this.#lockedOutAt.delete(cluster);
    for (const cluster of lockedOut) this.#lockedOutAt.set(cluster, clock.now());
    for (const [cluster, at] of this.#lockedOutAt)
      if (clock.now() - at > LOCKED_OUT_MS) this.#lockedOutAt.delete(cluster);
    return [...this.#lockedOutAt.keys()];
  }
}
