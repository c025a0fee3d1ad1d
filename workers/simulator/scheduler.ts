// Forecasts what kube-scheduler will do with a pod: its default filters, then its default scoring.
import { hashOf } from '../../protocol/hash.ts';
import type { Cluster } from './cluster.ts';
import { hostPortRules } from './filters/host-ports.ts';
import { affinityRules, antiAffinityRules } from './filters/pod-affinity.ts';
import { FITS, shortColumn } from './filters/resources.ts';
import { spreadRules } from './filters/spread.ts';
import { attachLimitRules, singlePodClaimRules } from './filters/volume-use.ts';
import { CPU, MEMORY, type PodClass, type Rule, type Scorer, type SimNode, type SimPod } from './model.ts';
import { NoRoom } from './no-room.ts';
import { imageScorer } from './scoring/images.ts';
import { nodePreferenceScorer } from './scoring/node-preferences.ts';
import { podAffinityScorers } from './scoring/pod-affinity.ts';
import { resourceScorer } from './scoring/resources.ts';
import { spreadScorers } from './scoring/spread.ts';

/** The scheduler scores every feasible node up to this many. Past it, it scores a sample that no one can foresee. */
export const SAMPLE = 100;
const GLANCE = 8;

export class Scheduler {
  readonly cluster: Cluster;
  readonly noRoom = new NoRoom();
  /** How many times the nodes have been searched. */
  searches = 0;
  readonly #totals = new Float64Array(SAMPLE);

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  rulesOf(cls: PodClass): Rule[] {
    const { cluster } = this;
    return (cls.rules ??= [
      ...hostPortRules(cls.shape),
      ...singlePodClaimRules(cluster, cls),
      ...attachLimitRules(cls),
      ...spreadRules(cluster, cls.shape),
      ...affinityRules(cluster, cls.shape),
      ...antiAffinityRules(cluster, cls.shape),
    ]);
  }

  #scorersOf(cls: PodClass): Scorer[] {
    const { cluster } = this;
    return (cls.scorers ??= [
      resourceScorer(cls.successor, cluster.state.policy.scoring),
      nodePreferenceScorer(cluster.placementOf(cls)),
      ...spreadScorers(cluster, cls.shape),
      ...podAffinityScorers(cluster, cls.shape),
      imageScorer(cluster, cls.shape),
    ]);
  }

  /** Those of `among` on which a new pod of the class could run, going round from `start` until `limit` are found or `most` are seen. */
  feasible(cls: PodClass, among: readonly SimNode[], limit = Infinity, start = 0, most = among.length): SimNode[] {
    const [placement, rules, { amounts }] = [this.cluster.placementOf(cls), this.rulesOf(cls), cls.successor];
    for (const rule of rules) rule.prepare?.();
    const found: SimNode[] = [];
    const count = among.length;
    const room = among === this.cluster.open ? this.cluster.openNodes.room : undefined;
    const cpu = amounts[CPU]!;
    const memory = amounts[MEMORY]!;
    search: for (let seen = 0, at = count && start % count; seen < most; seen++, at = at + 1 < count ? at + 1 : 0) {
      if (room && (room[2 * at]! < cpu || room[2 * at + 1]! < memory)) continue;
      const node = among[at]!;
      if (shortColumn(amounts, node.free) !== FITS || !placement.on(node).allowed) continue;
      for (let index = 0; index < rules.length; index++) if (!rules[index]!.admits(node)) continue search;
      if (found.push(node) === limit) break;
    }
    return found;
  }

  fits(cls: PodClass, node: SimNode): boolean {
    return this.feasible(cls, [node]).length > 0;
  }

  /** Each feasible node's total, up to a constant. The result is valid until the next call. */
  scores(cls: PodClass, feasible: readonly SimNode[]): Float64Array {
    const totals = feasible.length <= SAMPLE ? this.#totals.fill(0) : new Float64Array(feasible.length);
    for (const scorer of this.#scorersOf(cls)) scorer(feasible, totals);
    return totals;
  }

  best(cls: PodClass, feasible: readonly SimNode[]): SimNode | undefined {
    if (feasible.length < 2) return feasible[0];
    const totals = this.scores(cls, feasible);
    let best = 0;
    for (let index = 1; index < feasible.length; index++) if (totals[index]! > totals[best]!) best = index;
    return feasible[best];
  }

  /**
   * Where the successor of an unbound pod would land among the acceptable nodes. With `glance`, a pod that plainly fits
   * far more nodes than the scheduler would look at gets the first, unscored: chance decides for such a pod in any case.
   */
  forecast({ cls, key }: SimPod, glance = false): SimNode | undefined {
    const { cluster } = this;
    // Any pod that moves may satisfy a rule, but only room that appears can satisfy a size.
    const version = this.rulesOf(cls).length > 0 ? cluster.version : cluster.roomVersion;
    if (this.noRoom.has(cls, version)) return undefined;
    this.searches++;
    // A hash stands in for the scheduler's cursor, and unlike one does not depend on what was tried before.
    const [{ open }, start] = [cluster, hashOf(key)];
    const few = glance
      ? this.feasible(cls, open, GLANCE, start, Math.floor((GLANCE * open.length) / (2 * SAMPLE)))
      : [];
    const node = few.length === GLANCE ? few[0] : this.best(cls, this.feasible(cls, open, SAMPLE, start));
    if (!node) this.noRoom.add(cls, version);
    return node;
  }
}
