// The work of the fifth selector: which pods are misplaced, where each would land, and what forbids moving it.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { Blocker } from '../../protocol/command.ts';
import { ZONE } from '../../protocol/names.ts';
import { pauseVeto } from '../../protocol/pause.ts';
import { compareText } from '../../protocol/selectors.ts';
import { held, HOUR_MS } from '../rules/controls/control.ts';
import { isSuccessor } from '../rules/controls/cooldown.ts';
import { append } from '../rules/label-index.ts';
import { dueReasons } from '../rules/reasons.ts';
import { surgingSet } from '../rules/surge.ts';
import { nodeVeto } from '../rules/vetoes.ts';
import type { PodClass, Refusal, SimNode, SimPod } from '../simulator/model.ts';
import type { Misplaced, Tasks } from '../tasks.ts';
import { controlsOf } from '../world/controls.ts';
import { forecaster } from '../world/drain.ts';
import { playInFlight } from '../world/in-flight.ts';
import { brokenRuleLookup, mayPreferLookup } from '../world/misplacement.ts';
import { Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';
import { Together } from './together.ts';

const MOST_LISTED = 1000;
/** If the scheduler does other than was forecast, the same pod is moved at most this often. */
const REST_MS = HOUR_MS;
const PREFERENCE: Refusal = { code: 'preference', rule: 'it prefers another node' };

type Found = { pod: SimPod; host: Host; refusal: Refusal };

function find(world: World, only: Set<string> | undefined): Found[] {
  const { cluster, hosts } = world;
  const [brokenRule, mayPrefer] = [brokenRuleLookup(world), mayPreferLookup(world)];
  return cluster.tentatively(() => {
    // A pod that is stopping is in nobody's way for long.
    for (const { sim } of hosts)
      for (const pod of sim.pods.filter(({ terminating }) => terminating)) cluster.unbind(pod);
    const found: Found[] = [];
    for (const host of hosts) {
      if (!host.machine?.node || host.machine.record || host.machine.deleting) continue;
      const weighsPreferences = host.machine.settings['misplaced.preferred'];
      for (const pod of host.sim.pods.slice()) {
        if (!pod.movable || !pod.fact?.bound || (only && !only.has(pod.key))) continue;
        const refusal = brokenRule(pod) ?? (weighsPreferences && mayPrefer(pod) ? PREFERENCE : undefined);
        if (refusal) found.push({ pod, host, refusal });
      }
    }
    return found.sort((a, b) => compareText(a.pod.key, b.pod.key));
  });
}

/** What would bring the successor straight back, or keep it from waiting for one. */
function whyPointless(world: World, fact: PodFact): Blocker | undefined {
  const [{ scene }, { owner, namespace }] = [controlsOf(world), fact.shape];
  if (world.state.tables.workloads.get(`${owner?.kind}/${namespace}/${owner?.name}`)?.pinnedTo)
    return { code: 'node-affinity', message: 'its template names its node' };
  if (surgingSet(fact, world.state))
    return { code: 'opt-out', message: 'it asks to surge, which only the drain of its node does' };
  const until = fact.createdAt + REST_MS;
  return scene.now < until && isSuccessor(scene, fact)
    ? held({ code: 'cooldown', control: 'cooldown', says: 'ebb put it there within the hour', until })
    : undefined;
}

function holdLookup(world: World): (found: Found) => Blocker | undefined {
  const [{ state, situation }, standing, places] = [world, new Standing(world), world.places()];
  return ({ pod, host }) => {
    const machine = host.machine!;
    if (!machine.settings['deprovisioners.misplacement'])
      return { code: 'policy', message: 'misplacement is switched off', control: 'deprovisioners.misplacement' };
    if (host.marked) return { code: 'in-progress', message: 'its node is due to go' };
    if (places.allowed(machine.poolName, 'underutilized') === 0)
      return { code: 'budget', message: `the budgets of pool ${machine.poolName} allow no disruption now` };
    return (
      nodeVeto(machine, state, situation.mode) ??
      pauseVeto(state.pauses, machine.poolName, 'underutilized') ??
      standing.podVeto(host, pod) ??
      controlsOf(world).hold({ machine, occasion: 'misplaced', pods: [pod.fact!] }) ??
      whyPointless(world, pod.fact!)
    );
  };
}

/** Where it would land, if that is better and no node that has to go. `isSure`: wherever the pending pods land. */
function betterPlace(world: World, { pod, host, refusal }: Found, isSure: boolean): SimNode | undefined {
  const { cluster, scheduler, situation } = world;
  return cluster.tentatively(() => {
    cluster.unbind(pod);
    const node = scheduler.forecast(pod);
    if (!node || node === host.sim) return undefined;
    const [placement, { machine }] = [cluster.placementOf(pod.cls), world.hostOf(node)];
    const isBetter = refusal !== PREFERENCE || placement.on(node).preference > placement.on(host.sim).preference;
    const isThere = machine?.initialized && dueReasons(machine, situation.now).length === 0;
    if (!isBetter || !isThere) return undefined;
    if (!isSure) return node;
    const together = new Together(world);
    for (const { cls } of world.unbound) together.include(cls);
    return together.admit(pod.cls) ? node : undefined;
  });
}

/** Pods that schedule alike fare alike in one zone, so a crowd with nowhere to go costs one try and hides no other. */
function placeLookup(world: World, isSure: boolean): (found: Found) => SimNode | undefined {
  const hopeless = new Map<PodClass, string[]>();
  return (found) => {
    const [{ cls }, { kind, labels }] = [found.pod, found.host.sim];
    const plight = `${found.refusal.code} ${kind} ${labels[ZONE]}`;
    if (hopeless.get(cls)?.includes(plight)) return undefined;
    const node = betterPlace(world, found, isSure);
    if (!node) append(hopeless, cls, plight);
    return node;
  };
}

export function misplaced(world: World, { pods: only }: Tasks['misplaced']['input']): Tasks['misplaced']['output'] {
  const found = find(world, only && new Set(only));
  if (found.length === 0) return { pods: [], more: 0 };
  const [holdOn, placeFor] = [holdLookup(world), placeLookup(world, only !== undefined)];
  const judged = found.map((one) => ({ ...one, held: holdOn(one) }));
  playInFlight(world, forecaster(world));
  const [placeable, nowhere]: [Misplaced[], Misplaced[]] = [[], []];
  let more = 0;
  for (const one of judged.sort((a, b) => Number(Boolean(a.held)) - Number(Boolean(b.held)))) {
    const { code, rule } = one.refusal;
    const isFull = placeable.length >= MOST_LISTED;
    const to = isFull ? null : (placeFor(one)?.name ?? null);
    if (to === null && one.refusal === PREFERENCE) continue;
    const list = to === null ? nowhere : placeable;
    if (isFull || list.length >= MOST_LISTED) more++;
    else list.push({ pod: one.pod.key, node: one.host.sim.name, code, rule, to, held: one.held });
  }
  return { pods: [...placeable, ...nowhere], more };
}
