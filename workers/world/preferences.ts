// Soft spread and preferred affinity, for pools that are set to keep them. A saving may leave no moved pod worse off.
import type { Spread } from '../../protocol/cluster/scheduling.ts';
import type { Blocker } from '../../protocol/command.ts';
import { held } from '../rules/controls/control.ts';
import { matchCounter } from '../simulator/filters/pod-affinity.ts';
import { spreadCounter } from '../simulator/filters/spread.ts';
import type { SimPod } from '../simulator/model.ts';
import { needsRoom } from './drain.ts';
import type { Host, World } from './world.ts';

/** `met` is how well it is met where the pod is now. More is better. */
type Preference = { pod: SimPod; control: 'keep.spread' | 'keep.affinity'; what: string; met(): number };

/** As if the spread were required, so the domain of a node that is being drained still counts. */
function excessSkew({ cluster }: World, { cls }: SimPod, spread: Spread): number {
  const counter = spreadCounter(cluster, cls.shape, spread, [spread.topologyKey]);
  return Math.max(0, Math.max(0, ...counter.counts.values()) - counter.least() - spread.maxSkew);
}

/** The weights of the terms that find a pod other than this one in its domain. */
const companyOf = ({ cluster }: World, { cls, node }: SimPod) =>
  cls.shape.preferredPods.reduce((sum, { weight, term }) => {
    const counter = matchCounter(cluster, term);
    return sum + (counter.at(node!) > Number(cls.counters.includes(counter)) ? weight : 0);
  }, 0);

function preferencesOf(world: World, pod: SimPod, { settings }: NonNullable<Host['machine']>): Preference[] {
  const { spread, preferredNodes, preferredPods } = pod.cls.shape;
  const all: Preference[] = [];
  const keep = (control: Preference['control'], what: string, met: () => number) =>
    all.push({ pod, control, what, met });
  for (const one of settings['keep.spread'] ? spread.filter(({ required }) => !required) : [])
    keep('keep.spread', `spread over ${one.topologyKey}`, () => -excessSkew(world, pod, one));
  // A saving that undid what the fifth selector does would have the two chase a pod in a circle.
  const isMovedForIt = settings['deprovisioners.misplacement'] && settings['misplaced.preferred'];
  if (preferredNodes.length > 0 && (settings['keep.affinity'] || isMovedForIt))
    keep('keep.affinity', 'preferred node affinity', () => world.cluster.placementOf(pod.cls).on(pod.node!).preference);
  if (preferredPods.length > 0 && settings['keep.affinity'])
    keep('keep.affinity', 'preferences about other pods', () => companyOf(world, pod));
  return all;
}

/** Notes how well the node's pods are served. Returns a check of whether one has lost by it since. */
export function preferencesOn(world: World, { sim, machine }: Host): (() => Blocker | undefined) | undefined {
  const { settings } = machine!;
  if (!settings['keep.spread'] && !settings['keep.affinity'] && !settings['misplaced.preferred']) return undefined;
  const preferences = sim.pods.filter(needsRoom).flatMap((pod) => preferencesOf(world, pod, machine!));
  const before = preferences.map((preference) => preference.met());
  return () => {
    const broken = preferences.find((preference, index) => preference.met() < before[index]!);
    if (!broken) return undefined;
    const { pod, what } = broken;
    const control = settings[broken.control] ? broken.control : 'misplaced.preferred';
    const says = `to move ${pod.key} would go against its ${what}`;
    return held({ code: 'preference', control, says, lifts: 'when there is room that suits it', pod: pod.key });
  };
}
