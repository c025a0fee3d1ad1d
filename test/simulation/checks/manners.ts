// The only kinds of write that ebb may make, whatever the state of the cluster.
import { isDeepStrictEqual } from 'node:util';
import { PLAIN_TAINTS, PROVISIONER_HASH } from '../../../protocol/names.ts';
import { POOLS } from '../cluster/pools.ts';
import { CLAIMS, commandOf, nameOf, taintsOf } from '../cluster/read.ts';

const PERMITTED = new Set([
  'patch nodes',
  'evict pods',
  'evict poddisruptionbudgets',
  'patch provisioners',
  ...CLAIMS.flatMap((plural) => ['create', 'patch', 'delete'].map((verb) => `${verb} ${plural}`)),
  ...['create', 'patch'].map((verb) => `${verb} configmaps`),
  ...['create', 'replace', 'patch'].map((verb) => `${verb} leases`),
]);

export const isEbbs = (key) => key.startsWith('kube-ebb.io/') || Object.values(PLAIN_TAINTS).includes(key);
const others = (map = {}) => Object.entries(map).filter(([key]) => !isEbbs(key) && key !== PROVISIONER_HASH);

const othersPart = (object) => ({
  ...object,
  metadata: {
    ...object.metadata,
    resourceVersion: undefined,
    labels: others(object.metadata.labels),
    annotations: others(object.metadata.annotations),
  },
  spec: { ...object.spec, taints: taintsOf(object).filter(({ key }) => !isEbbs(key)) },
});

export function badManners({ plural, before, after, caller: { verb, process } }) {
  const what = `${verb} ${plural}`;
  if (process.role === 'release' && verb === 'patch' && POOLS.includes(plural)) return undefined;
  if (!PERMITTED.has(what)) return `ebb may not ${what}`;
  if (
    verb === 'patch' &&
    !['configmaps', 'leases'].includes(plural) &&
    !isDeepStrictEqual(othersPart(before), othersPart(after))
  )
    return `ebb changed what is not its own on ${nameOf(after)}`;
  return verb === 'create' && CLAIMS.includes(plural) && !commandOf(after)
    ? `${nameOf(after)} names no command`
    : undefined;
}
