// Which running pods the scheduler would no longer put where they are.
import type { Taint } from '../../protocol/cluster/scheduling.ts';
import { KARPENTER_DISRUPTED_TAINT } from '../../protocol/names.ts';
import { nodeAffinityRefusal } from '../simulator/filters/node-affinity.ts';
import { antiAffinityRules, isMisreadable } from '../simulator/filters/pod-affinity.ts';
import { spreadRules } from '../simulator/filters/spread.ts';
import { taintRefusal } from '../simulator/filters/taints.ts';
import type { PodClass, Refusal, Rule, SimPod } from '../simulator/model.ts';
import type { Placement } from '../simulator/placement.ts';
import type { World } from './world.ts';

/** Cordons, a node's conditions and the autoscalers' own taints say nothing about which pods belong on it. */
const PASSING = /^node\.(cloudprovider\.)?kubernetes\.io\/|cluster-autoscaler|ClusterAutoscaler|^kube-ebb\.io\//;
const isLasting = ({ key }: Taint) => !PASSING.test(key) && key !== KARPENTER_DISRUPTED_TAINT;

/** Returns a lookup of the hard rule that a pod breaks where it runs. */
export function brokenRuleLookup({ cluster }: World): (pod: SimPod) => Refusal | undefined {
  const known = new Map<PodClass, Rule[]>();
  const rulesOf = (cls: PodClass) => {
    const { shape } = cls;
    if (shape.antiAffinity.length === 0 && !shape.spread.some(({ required }) => required)) return [];
    const own = shape.antiAffinity.some(isMisreadable) ? 0 : shape.antiAffinity.length;
    // Of two pods that should be apart, the one that says so moves.
    if (!known.has(cls))
      known.set(cls, [...antiAffinityRules(cluster, shape).slice(0, own), ...spreadRules(cluster, shape)]);
    return known.get(cls)!;
  };
  return (pod) => {
    const [{ cls }, node] = [pod, pod.node!];
    if (!cluster.placementOf(cls).on(node).allowed) {
      const refusal =
        nodeAffinityRefusal(cls.shape, node) ??
        taintRefusal(cls.shape, { ...node, taints: node.taints.filter(isLasting) });
      if (refusal) return refusal;
    }
    const rules = rulesOf(cls);
    if (rules.length === 0) return undefined;
    return cluster.tentatively(() => {
      cluster.unbind(pod);
      for (const rule of rules) rule.prepare?.();
      return rules.find((rule) => !rule.admits(node))?.refusal(node);
    });
  };
}

/** Returns a lookup of whether any open node suits a pod's preferred node affinity better, full or not. */
export function mayPreferLookup({ cluster }: World): (pod: SimPod) => boolean {
  const best = new Map<Placement, number>();
  return ({ cls, node }) => {
    if (cls.shape.preferredNodes.length === 0) return false;
    const placement = cluster.placementOf(cls);
    if (!best.has(placement)) {
      const outlooks = cluster.open.map((open) => placement.on(open)).filter(({ allowed }) => allowed);
      best.set(
        placement,
        outlooks.reduce((most, { preference }) => Math.max(most, preference), 0),
      );
    }
    return placement.on(node!).preference < best.get(placement)!;
  };
}
