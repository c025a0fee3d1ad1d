import type { Labels, PodShape } from '../../../protocol/cluster/scheduling.ts';
import { HOSTNAME } from '../../../protocol/names.ts';
import { matchesNode, matchesPod, untolerated } from '../../../protocol/selectors.ts';
import type { Pool, Taint } from '../objects.ts';
import { fitsIn, sum, type Offer } from './offers.ts';

export type Need = { shape: PodShape; accepts: (labels: Labels) => boolean };
/** A machine that is booting or, with a `pool`, yet to be bought. `offers` narrows as pods are added. */
export type Bin = { offers: Offer[]; taints: Taint[]; pods: PodShape[]; pool?: Pool };

const admits = (taints: Taint[], { tolerations }: PodShape) =>
  untolerated(
    tolerations,
    taints.map((taint) => ({ value: '', ...taint })),
  ).length === 0;

const repels = (pod: PodShape, other: PodShape) =>
  pod.antiAffinity.some((term) => term.topologyKey === HOSTNAME && matchesPod(term, other, {}));

/** Puts the pod in the bin if any of its offers can take it. */
export function add(bin: Bin, { shape, accepts }: Need, daemons: PodShape[]): boolean {
  if (!admits(bin.taints, shape) || bin.pods.some((other) => repels(shape, other) || repels(other, shape)))
    return false;
  const workloads = sum([shape, ...bin.pods].map(({ requests }) => requests));
  const offers = bin.offers.filter(({ type, labels }) => {
    const present = daemons.filter((daemon) => admits(bin.taints, daemon) && matchesNode(daemon, { name: '', labels }));
    return accepts(labels) && fitsIn(sum([workloads, ...present.map(({ requests }) => requests)]), type.allocatable);
  });
  if (offers.length === 0) return false;
  bin.offers = offers;
  bin.pods.push(shape);
  return true;
}
