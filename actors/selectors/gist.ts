// Pods come and go all the time, and nearly always leave every decision as it was. The gist of a cluster is what does
// not change with them. The executor judges each command on its own snapshot, so a miss here only costs time.
import type { Change, ClusterState } from '../../protocol/cluster/state.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import { dueReasons } from '../../workers/rules/reasons.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Replica } from '../runtime/replica.ts';

/** The share by which the requests of all pods may move. */
const LOAD_SLACK = 0.01;
/** All four selectors and the report of their standing share one reading. */
const REREAD_MS = 700;
/** These change along with pods. What matters of them is read below. */
const RESTLESS = new Set<Change['table']>([
  'pods',
  'pdbs',
  'workloads',
  'services',
  'namespaces',
  'nodes',
  'claims',
  'departures',
  'volumeClaims',
  'volumes',
]);

export type Gist = { epoch: string; revision: number; facts: unknown[]; load: number[] };

export const isSameGist = (a: Gist, b: Gist) =>
  a.facts.length === b.facts.length &&
  a.facts.every((fact, index) => fact === b.facts[index]) &&
  a.load.every((amount, index) => Math.abs(amount - b.load[index]!) <= LOAD_SLACK * amount);

export class Gists {
  readonly #replica: Replica;
  readonly #clock: Clock;
  #otherChanges = 0;
  #last?: { gist: Gist; at: number };

  constructor(replica: Replica, clock: Clock) {
    [this.#replica, this.#clock] = [replica, clock];
    replica.onApplied(({ changes }) => changes.some(({ table }) => !RESTLESS.has(table)) && this.#otherChanges++);
  }

  /** As of a moment ago at most. */
  get recent(): Gist {
    return this.#last && this.#clock.now() - this.#last.at < REREAD_MS ? this.#last.gist : this.read();
  }

  read(): Gist {
    const [{ epoch, revision, state }, at] = [this.#replica, this.#clock.now()];
    const gist = { epoch, revision, ...summed(state, revision, at) };
    gist.facts.push(epoch, this.#otherChanges);
    this.#last = { gist, at };
    return gist;
  }
}

function summed(state: ClusterState, revision: number, now: number): Pick<Gist, 'facts' | 'load'> {
  let [cpu, memory] = [0, 0];
  const [inUse, held] = [new Set<string>(), new Set<string>()];
  for (const pod of state.pods.values()) {
    const { shape, node, terminating, optOut } = pod;
    if (terminating || shape.role !== 'workload') continue;
    cpu += shape.scoredCpu;
    memory += shape.scoredMemory;
    if (needsEviction(pod)) inUse.add(node);
    if (!shape.owner || shape.unforecastable || (optOut && now < optOut.until)) held.add(node);
  }
  const facts: unknown[] = [];
  for (const machine of machinesOf(state)) {
    const { name, node, poolName, initialized, deleting, record } = machine;
    facts.push(name, poolName, initialized, deleting, inUse.has(name), held.has(name), ...dueReasons(machine, now));
    facts.push(node?.ready, node?.cordoned, node?.optOut, node?.taints.length);
    // While pods are being moved, every change counts.
    if (record && record.phase !== 'deleting') facts.push(revision);
  }
  return { facts, load: [cpu, memory] };
}
