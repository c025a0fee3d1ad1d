// The hash of a v1 NodePool's template. A claim that carries another one than its pool has drifted.
import { parseDuration } from '../duration.ts';
import { int64, list, record, text, textMap, type Hash } from './hashstructure.ts';
import type { Template } from './node-pool.ts';

export const HASH = 'karpenter.sh/nodepool-hash';
export const HASH_VERSION = 'karpenter.sh/nodepool-hash-version';
export const KNOWN_HASH_VERSION = 'v3';

const nanoseconds = (duration: string) => BigInt(Math.round(parseDuration(duration) ?? 0)) * 1_000_000n;

const taints = (all: Template['spec']['taints']) =>
  list(all, ({ key, value, effect }) => record('Taint', { Key: text(key), Value: text(value), Effect: text(effect) }));

function gracePeriod(duration: string | undefined): Hash {
  if (duration === undefined) return undefined;
  const length = nanoseconds(duration);
  return record('Duration', { Duration: length === 0n ? undefined : int64(length) });
}

function lifetime(duration: string | undefined): Hash {
  if (duration === undefined || duration === 'Never') return undefined;
  return record('NillableDuration', { Duration: int64(nanoseconds(duration)) });
}

/** Of the template as the API server stores it, defaults included. A taint's `timeAdded` is not covered. */
export function templateHash({ metadata: { labels, annotations } = {}, spec }: Template): string {
  const { group, kind, name } = spec.nodeClassRef;
  return record('NodeClaimTemplate', {
    ObjectMeta:
      (labels ?? annotations) && record('ObjectMeta', { Labels: textMap(labels), Annotations: textMap(annotations) }),
    Spec: record('NodeClaimTemplateSpec', {
      Taints: taints(spec.taints),
      StartupTaints: taints(spec.startupTaints),
      NodeClassRef: record('NodeClassReference', { Kind: text(kind), Name: text(name), Group: text(group) }),
      TerminationGracePeriod: gracePeriod(spec.terminationGracePeriod),
      ExpireAfter: lifetime(spec.expireAfter),
    }),
  }).toString();
}
