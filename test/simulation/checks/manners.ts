// The only kinds of write that ebb may make, whatever the state of the cluster.
import { isDeepStrictEqual } from 'node:util';
import { commandOf, nameOf, taintsOf } from '../cluster/read.ts';

const PERMITTED = new Set([
  'patch nodes',
  'evict pods',
  'evict poddisruptionbudgets',
  ...['create', 'patch', 'delete'].map((verb) => `${verb} nodeclaims`),
  ...['create', 'patch'].map((verb) => `${verb} configmaps`),
  ...['create', 'replace', 'patch'].map((verb) => `${verb} leases`),
]);

export const isEbbs = (key) => key.startsWith('kube-ebb.io/');
const others = (map = {}) => Object.entries(map).filter(([key]) => !isEbbs(key));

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

export function badManners({ plural, before, after, caller: { verb } }) {
  const what = `${verb} ${plural}`;
  if (!PERMITTED.has(what)) return `ebb may not ${what}`;
  if (verb === 'patch' && plural.startsWith('node') && !isDeepStrictEqual(othersPart(before), othersPart(after)))
    return `ebb changed what is not its own on ${nameOf(after)}`;
  return what === 'create nodeclaims' && !commandOf(after) ? `${nameOf(after)} names no command` : undefined;
}
