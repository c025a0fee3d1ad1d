// Why a node should go, and what forbids it, before anything is simulated.
import type { PdbFact, PodFact } from '../../protocol/cluster/facts.ts';
import { ONLY } from '../../protocol/cluster/state.ts';
import type { Blocker, Kept, Reason } from '../../protocol/command.ts';
import { pauseVeto } from '../../protocol/pause.ts';
import { compareText } from '../../protocol/selectors.ts';
import { capacityTypeOf } from '../market/price-list.ts';
import type { Places } from '../rules/budgets.ts';
import { held } from '../rules/controls/control.ts';
import { closedAt, heldByJob } from '../rules/controls/jobs.ts';
import { deadlineOf, type Machine } from '../rules/machines.ts';
import { DEPROVISIONER_OF, dueReasons, isSwitchedOn, mustGo } from '../rules/reasons.ts';
import { floorMissed } from '../rules/saving.ts';
import { msOf } from '../rules/settings.ts';
import { canRecover, isRestarting, nodeVeto, pdbLookup, podVeto, type PodVetoContext } from '../rules/vetoes.ts';
import { namespaced } from '../simulator/classes.ts';
import type { SimPod } from '../simulator/model.ts';
import { controlsOf } from './controls.ts';
import { needsRoom } from './drain.ts';
import type { Host, World } from './world.ts';

/** A pod still unready after this long is taken to be broken rather than starting. */
const STARTS_WITHIN_MS = 600_000;
/** An autoscaler may have built a node this new for pods that have not reached it yet. */
const YOUNG_MS = 30_000;

export const keptAs = ({ sim, price }: Host, blocker: Blocker): Kept => ({ node: sim.name, price, ...blocker });

function switchedOff({ pool }: Machine, reason: Reason): Blocker {
  const byPool = (says: string): Blocker => ({
    code: 'policy',
    message: `pool ${pool!.name} ${says}`,
    object: pool!.name,
  });
  if (pool && !mustGo(reason) && pool.consolidateAfterMs === undefined)
    return byPool('is set to remove neither empty nor underused nodes');
  if (pool?.onlyWhenEmpty && reason === 'underutilized') return byPool('is set to remove only empty nodes');
  const name = DEPROVISIONER_OF[reason];
  return { code: 'policy', message: `${name} is switched off in the configuration`, control: `deprovisioners.${name}` };
}

/** Built on the world as it was loaded, before any pod has been moved in it. */
export class Standing {
  readonly #world: World;
  readonly #places: Places;
  readonly #context: PodVetoContext;
  readonly #plainContext: PodVetoContext;
  /** By simulator id. */
  readonly #pods: SimPod[][] = [];
  readonly #hasRegrets: boolean;
  readonly #hasPins: boolean;
  readonly #vetoes = new Map<Host, Blocker | undefined>();

  /** It judges nodes as if the pods that it `overlooks` had ended. */
  constructor(world: World, { overlooks }: { overlooks?: (pod: PodFact) => boolean } = {}) {
    this.#world = world;
    const {
      state,
      hosts,
      situation: { now },
    } = world;
    this.#places = world.places();
    for (const { sim } of hosts)
      this.#pods[sim.id] = sim.pods.filter(({ fact, terminating }) => fact && !terminating && !overlooks?.(fact));
    this.#hasRegrets = Object.keys(state.memory.cameBack).length > 0;
    this.#hasPins = [...state.tables.workloads.values()].some(({ pinnedTo }) => pinnedTo !== undefined);
    const pdbsOf = pdbLookup(state.tables.pdbs.values());
    // While ebb is at work, its own evictions use up allowances for a moment. That paces a plan and does not change it.
    const atWork = hosts.some(({ marked, machine }) => marked || machine?.record);
    const broken = new Set<PdbFact>();
    for (const { ready, terminating, createdAt, shape } of atWork ? state.pods.values() : []) {
      if (!ready && !terminating && now - createdAt > STARTS_WITHIN_MS)
        for (const pdb of pdbsOf(shape)) broken.add(pdb);
    }
    this.#context = { now, pdbsOf, recovers: (pdb) => atWork && canRecover(pdb) && !broken.has(pdb) };
    this.#plainContext = { ...this.#context, plain: true };
  }

  isEmpty({ sim }: Host): boolean {
    return !this.#pods[sim.id]!.some(needsRoom);
  }

  /** What forbids removing it for any reason. */
  veto(host: Host): Blocker | undefined {
    if (!this.#vetoes.has(host)) this.#vetoes.set(host, this.#findVeto(host, host.machine!));
    return this.#vetoes.get(host);
  }

  #findVeto(host: Host, machine: Machine): Blocker | undefined {
    const { sim } = host;
    const { state, situation } = this.#world;
    if (machine.record) {
      const { reason, phase } = machine.record;
      const delay = phase !== 'deleting' && controlsOf(this.#world).delay({ machine, occasion: reason });
      return delay || { code: 'in-progress', message: `ebb is already removing it as ${reason}` };
    }
    const ofNode = nodeVeto(machine, state, situation.mode);
    if (ofNode) return ofNode;
    const restarting = machine.node?.ready && sim.pods.find(({ fact }) => fact && isRestarting(fact, state))?.key;
    if (restarting)
      return {
        code: 'too-recent',
        message: `${restarting} is restarting, and may need its room again`,
        pod: restarting,
      };
    let first: Blocker | undefined;
    for (const pod of this.#pods[sim.id]!) {
      const veto = this.podVeto(host, pod);
      if (veto && (!first || compareText(veto.pod!, first.pod!) < 0)) first = veto;
    }
    const isWaitedFor = first?.code === 'opt-out' && closedAt(machine.node!) !== undefined;
    return isWaitedFor ? heldByJob(machine, first!.pod!, Infinity) : first;
  }

  /** What forbids evicting one of its pods. */
  podVeto({ machine }: Host, pod: SimPod): Blocker | undefined {
    return (
      podVeto(pod.fact!, machine!.claim ? this.#context : this.#plainContext) ??
      this.#pinned(pod) ??
      this.#sharedDisk(pod)
    );
  }

  /** Its successor would pass the scheduler by, and come back whatever the taint. */
  #pinned(pod: SimPod): Blocker | undefined {
    if (!this.#hasPins) return undefined;
    const { owner, namespace } = pod.cls.shape;
    if (!owner || !needsRoom(pod)) return undefined;
    const node = this.#world.state.tables.workloads.get(`${owner.kind}/${namespace}/${owner.name}`)?.pinnedTo;
    if (node === undefined) return undefined;
    const says = `is held to node ${node} by the nodeName in its template`;
    return { code: 'node-affinity', message: `${pod.key} ${says}`, pod: pod.key, object: `${namespace}/${owner.name}` };
  }

  /** The scheduler would part two pods that share a disk, and the successor would then never start. */
  #sharedDisk(pod: SimPod): Blocker | undefined {
    const { state, cluster } = this.#world;
    for (const name of needsRoom(pod) ? pod.cls.shape.volumeClaims : []) {
      const claim = namespaced(pod.cls.shape, name);
      if (state.tables.volumeClaims.get(claim)?.accessModes.join() !== 'ReadWriteOnce') continue;
      const [other] = cluster.classes
        .using(claim)
        .flatMap(({ pods }) => pods)
        .filter((user) => user !== pod && user.node && user.fact?.bound && !user.terminating)
        .map(({ key }) => key)
        .sort();
      if (other)
        return {
          code: 'volume',
          message: `${pod.key} shares the ReadWriteOnce claim ${claim} with ${other}`,
          pod: pod.key,
          object: claim,
        };
    }
    return undefined;
  }

  /** Every reason that is true of it, in order of precedence. Any node with pods may turn out to be underutilized. */
  reasons(host: Host): Reason[] {
    return [...dueReasons(host.machine!, this.#world.situation.now), this.isEmpty(host) ? 'empty' : 'underutilized'];
  }

  /** What forbids removing it for this reason, now. */
  hold(host: Host, reason: Reason, { budgets = true } = {}): Blocker | undefined {
    const {
      state: { memory, pauses },
      situation: { now },
    } = this.#world;
    const { node, pool, poolName } = host.machine!;
    const paused = pauseVeto(pauses, poolName, reason);
    if (paused) return paused;
    if (!isSwitchedOn(host.machine!, reason)) return switchedOff(host.machine!, reason);
    if (budgets && this.#places.allowed(poolName, reason) === 0) {
      return {
        code: 'budget',
        message: `the budgets of pool ${poolName} allow no ${reason} node to go now`,
        ...(pool && { object: pool.name }),
      };
    }
    const backoff = [pool && memory.failedPools[pool.name], memory.givenBack[node!.uid]].find(
      (one) => one && one.until > now,
    );
    if (backoff)
      return {
        code: 'backoff',
        message: `it is left alone until ${new Date(backoff.until).toISOString()}: ${backoff.message}`,
      };
    return (
      (mustGo(reason) ? undefined : this.#holdOnSaving(host, reason)) ??
      controlsOf(this.#world).hold({ machine: host.machine!, occasion: reason })
    );
  }

  #holdOnSaving(host: Host, reason: Reason): Blocker | undefined {
    const { sim, machine, launchedFor } = host;
    const {
      state: { memory, tables },
      situation: { now },
    } = this.#world;
    const { node, claim, pool, settings } = machine!;
    if (launchedFor) return { code: 'in-progress', message: 'it is the replacement in a command that has not ended' };
    if (capacityTypeOf(sim.labels) === 'reserved')
      return { code: 'prepaid', message: 'it is reserved capacity, which is paid for in any case' };
    const floor =
      reason === 'underutilized' && settings['saving.monthly'] > 0 && floorMissed(host, 0, this.#world.state.catalog);
    if (floor) return floor;
    const control = reason === 'empty' ? 'wait.empty' : 'wait.underutilized';
    const [waitMs, startedAt] = [msOf(settings[control]), claim?.initializedAt ?? (claim ?? node!).createdAt];
    const departedAt = pool?.reportsOnClaims ? 0 : (tables.departures.get(sim.name) ?? tables.departures.get(ONLY));
    const changedAt = Math.max(claim?.lastPodEventAt ?? startedAt, departedAt ?? 0);
    const youngUntil = !pool || claim?.command || reason !== 'empty' ? 0 : startedAt + YOUNG_MS;
    const until = Math.max(waitMs === 0 ? 0 : changedAt + waitMs, youngUntil);
    if (now < until) return held({ code: 'too-recent', control, says: 'it or its pods changed too recently', until });
    for (const { key, cls } of this.#hasRegrets ? this.#pods[sim.id]! : []) {
      const regret = cls.shape.owner && memory.cameBack[cls.shape.owner.uid];
      if (regret && regret.until > now)
        return {
          code: 'came-back',
          message: `${key} is left alone until ${new Date(regret.until).toISOString()}: ${regret.message}`,
          pod: key,
        };
    }
    return undefined;
  }

  /** The first reason for which it may go now, or what is in the way of the first that is true. */
  judge(host: Host, options: { budgets?: boolean } = {}): Reason | Blocker {
    const reasons = this.reasons(host);
    return (
      this.veto(host) ??
      reasons.find((reason) => !this.hold(host, reason, options)) ??
      this.hold(host, reasons[0]!, options)!
    );
  }

  /** Past its deadline a node goes whether its pods fit or not. */
  isOverdue({ machine }: Host, reason: Reason): boolean {
    return reason === 'expired' && deadlineOf(machine!) <= this.#world.situation.now;
  }
}
