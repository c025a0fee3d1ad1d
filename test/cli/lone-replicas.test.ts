import assert from 'node:assert/strict';
import { test } from 'uvu';
import { loneReplicaMarker } from '../../actors/cli/report/lone-replicas.ts';
import { DEFAULT_POLICY, ONLY } from '../../protocol/cluster/state.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS } from '../../protocol/kubernetes/annotations.ts';
import { HOSTNAME, SURGE, ZONE } from '../../protocol/names.ts';
import { deployment, ownedBy, stateOf, volume, workload } from '../support/objects.ts';

function hasGap({ asks, most = '2', surgeNamespaces, accessMode, ...options }) {
  const [set, pod] = workload('web', ['a'], options);
  set.metadata.ownerReferences = ownedBy(deployment('web'));
  set.metadata.annotations = { [SURGE]: asks, [DESIRED_REPLICAS]: '1', [MAX_REPLICAS]: most };
  const state = stateOf([set, pod, volume('data', { accessMode })]);
  state.apply({ table: 'policy', key: ONLY, fact: { ...DEFAULT_POLICY, surgeNamespaces } });
  return loneReplicaMarker(state)({ pod: 'default/web-0', to: 'b' }).loneReplica === true;
}

const apart = (topologyKey) => {
  const terms = [{ topologyKey, labelSelector: { matchLabels: { app: 'web' } } }];
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } };
};

for (const { name, gap, ...options } of [
  { name: 'that has not opted in', gap: true },
  { name: 'that is annotated', asks: 'true', gap: false },
  { name: 'in a listed namespace', surgeNamespaces: ['default'], gap: false },
  { name: 'that opts out of its namespace', asks: 'false', surgeNamespaces: ['default'], gap: true },
  { name: 'whose strategy allows no second pod', asks: 'true', most: '1', gap: true },
  { name: 'with a disk of its own', asks: 'true', claims: ['data'], gap: true },
  { name: 'with a shared volume', asks: 'true', claims: ['data'], accessMode: 'ReadWriteMany', gap: false },
  { name: 'that keeps its like off its node', asks: 'true', spec: apart(HOSTNAME), gap: false },
  { name: 'that keeps its like out of its zone', asks: 'true', spec: apart(ZONE), gap: true },
]) {
  test(`a plan marks ${gap ? 'a' : 'no'} gap for a lone replica ${name}`, () => assert.equal(hasGap(options), gap));
}

test.run();
