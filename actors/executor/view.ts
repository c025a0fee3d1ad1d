// The cluster as one pass of the loop sees it: the snapshot, with what the executor has done since.
import type { ClaimFact, Memory, NodeFact, PodFact } from '../../protocol/cluster/facts.ts';
import { NO_HISTORY, type ClusterState } from '../../protocol/cluster/state.ts';
import type { Blocker, CommandRecord, Reason } from '../../protocol/command.ts';
import { pauseVeto, type Pauses } from '../../protocol/pause.ts';
import { labelsOf, PriceList } from '../../workers/market/price-list.ts';
import { Places } from '../../workers/rules/budgets.ts';
import { Controls } from '../../workers/rules/controls/index.ts';
import { isBeingDrained, machinesOf, type Machine } from '../../workers/rules/machines.ts';
import { canRecover, needsEviction, nodeVeto, pdbLookup, podVeto } from '../../workers/rules/vetoes.ts';
import { isDrained } from './api.ts';
import { backoff, type Topic } from './memory.ts';
import type { PodIndex } from './pod-index.ts';
import type { Unseen } from './unseen.ts';

/** A node of a command. */
export type Removal = Machine & { node: NodeFact; record: CommandRecord };

type Sources = {
  state: ClusterState;
  pods: PodIndex;
  unseen: Unseen;
  memory: Memory;
  pauses: Pauses;
  /** Names of the replacements that are being discarded. */
  discarding: ReadonlySet<string>;
  now: number;
};

/** Good until the next `await`. */
export class View {
  readonly now: number;
  readonly state: ClusterState;
  readonly pods: PodIndex;
  readonly machines: Machine[];
  /** Oldest first. */
  readonly removals: Removal[];
  readonly #sources: Sources;
  readonly #byName: Map<string, Machine>;
  readonly #byClaim: Map<string | undefined, Machine>;
  #pdbsOf?: ReturnType<typeof pdbLookup>;
  #budgets?: Places;
  #prices?: PriceList;
  #controls?: Controls;

  constructor(sources: Sources) {
    const { state, pods, unseen, now } = (this.#sources = sources);
    [this.now, this.state, this.pods] = [now, state, pods];
    unseen.prune(state);
    this.machines = machinesOf(state, unseen.records).map((machine) =>
      machine.claim && unseen.isTerminated(machine.claim) ? { ...machine, deleting: true } : machine,
    );
    this.removals = this.machines
      .filter((machine): machine is Removal => Boolean(machine.node && machine.record))
      .sort((a, b) => a.record.since - b.record.since);
    this.#byName = new Map(this.machines.map((machine) => [machine.name, machine]));
    this.#byClaim = new Map(this.machines.map((machine) => [machine.claim?.name, machine]));
  }

  machine = (name: string) => this.#byName.get(name);
  machineOfClaim = (name: string) => this.#byClaim.get(name);
  backoff = (topic: Topic, key: string) => backoff(this.#sources.memory, topic, key, this.now);

  claim(name: string): ClaimFact | undefined {
    return this.state.tables.claims.get(name) ?? this.#sources.unseen.claims.get(name)?.fact;
  }

  get pdbsOf() {
    return (this.#pdbsOf ??= pdbLookup(this.state.tables.pdbs.values()));
  }

  get controls(): Controls {
    const [{ state, machines, now, pods }, { history = NO_HISTORY }] = [this, this.#sources.memory];
    const podsOn = (node: string) => pods.on(node);
    return (this.#controls ??= new Controls({
      state,
      machines,
      history,
      now,
      mode: 'live',
      podsOn,
      mayHaveWishes: true,
    }));
  }

  priceOf(machine: Machine): number | null {
    return (this.#prices ??= new PriceList(this.state, this.machines, 'live')).priceOf(machine.pool, labelsOf(machine));
  }

  /** A ledger to take places from. The `unplaced` nodes count as waiting, whatever their phase. */
  places(unplaced?: ReadonlySet<Machine>): Places {
    const { unseen, discarding } = this.#sources;
    // A replacement that is being discarded has no record, but is out of service all the same. The snapshot's taint
    // counts too, since it may be another leader's and newer than our last read.
    const isTainted = ({ node, claim }: Machine) =>
      (node && (isDrained(node) || isDrained(unseen.latest(node)))) || (claim && discarding.has(claim.name));
    const machines = this.machines.map((machine): Machine => {
      if (unplaced?.has(machine)) return { ...machine, record: { ...machine.record!, phase: 'waiting' } };
      return !isBeingDrained(machine) && isTainted(machine) ? { ...machine, deleting: true } : machine;
    });
    return new Places(machines, this.now, ({ name }) => !this.pods.on(name).some(needsEviction));
  }

  /** The whole budget, held or not. */
  allowed(pool: string | undefined, reason: Reason): number {
    return (this.#budgets ??= this.places()).allowed(pool, reason);
  }

  /** Why ebb may not be removing this node at all, its pods aside. */
  nodeVeto(machine: Machine, reason: Reason): Blocker | undefined {
    const pool = machine.poolName;
    const veto = nodeVeto(machine, this.state, 'live') ?? pauseVeto(this.#sources.pauses, pool, reason);
    if (veto || this.allowed(pool, reason) > 0) return veto;
    return { code: 'budget', message: `the budget of pool ${pool} allows no ${reason} node to go`, object: pool };
  }

  /** Why nothing new may start on this node for now. */
  backingOff({ node, poolName }: Machine): Blocker | undefined {
    const failed = poolName && this.backoff('failedPools', poolName);
    if (failed) return { code: 'backoff', message: `pool ${poolName} is backing off: ${failed}`, object: poolName };
    const givenBack = node && this.backoff('givenBack', node.uid);
    return givenBack ? { code: 'backoff', message: `it was given back: ${givenBack}` } : undefined;
  }

  podVeto({ claim }: Machine, pods: PodFact[]): Blocker | undefined {
    const context = { now: this.now, pdbsOf: this.pdbsOf, recovers: canRecover, plain: !claim };
    for (const pod of pods) {
      const veto = podVeto(pod, context);
      if (veto) return veto;
    }
    return undefined;
  }
}
