// Each row: the other objects, the options of the pod that is asked about, and which of two like nodes score highest.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { HOSTNAME } from '../../protocol/names.ts';
import { expression, node, pod, service, workload } from '../support/objects.ts';
import { simulate } from './simulate.ts';

const WEB = { app: 'web' };
const weightless = (on, options = {}) => pod(`on-${on}`, { node: on, cpu: 0, memory: 0, ...options });
const webOnA = weightless('a', { labels: WEB });
const load = (on, cpu, memory) => pod(`load-${on}`, { node: on, cpu, memory });
const controlledBy = (kind) => {
  const [owner] = workload('web', [], { kind });
  return [[owner, webOnA], { owner, labels: WEB }];
};
const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: WEB } };
const prefers = (rule, fields) => ({
  spec: { affinity: { [rule]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, ...fields }] } } },
});
const softTaint = node('a', { taints: [{ key: 'k', effect: 'PreferNoSchedule' }] });
const softSpread = { topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' }] };

const CASES = [
  ['like nodes tie', [], {}, 'a b'],
  ['the emptier node wins', [load('a', 2, 8)], {}, 'b'],
  ['with MostAllocated the fuller one does', [load('a', 2, 8)], {}, 'a', 'MostAllocated'],
  ['CPU and memory are kept in balance', [load('a', 2, 0), load('b', 1, 4)], {}, 'b'],
  ['a ReplicaSet is spread unasked', ...controlledBy('ReplicaSet'), 'b'],
  ['so is a StatefulSet', ...controlledBy('StatefulSet'), 'b'],
  ['a Job is not', ...controlledBy('Job'), 'a b'],
  ['the pods of a Service are', [service('web'), webOnA], { labels: WEB }, 'b'],
  ['a soft spread is followed', [webOnA], { spec: softSpread }, 'b'],
  ['a soft taint outweighs a soft spread', [softTaint, weightless('b', { labels: WEB })], { spec: softSpread }, 'b'],
  ['a tolerated one counts for nothing', [softTaint], { spec: { tolerations: [{ key: 'k' }] } }, 'a b'],
  [
    'a preferred node outweighs room',
    [load('a', 2, 8)],
    prefers('nodeAffinity', { preference: { matchExpressions: [expression(HOSTNAME, 'In', 'a')] } }),
    'a',
  ],
  ['preferred affinity draws', [webOnA], prefers('podAffinity', { podAffinityTerm: term }), 'a'],
  ['preferred anti-affinity repels', [webOnA], prefers('podAntiAffinity', { podAffinityTerm: term }), 'b'],
  [
    'a running pod’s preference counts',
    [weightless('a', prefers('podAffinity', { podAffinityTerm: term }))],
    { labels: WEB },
    'a',
  ],
  [
    'a node that has the image wins',
    [node('a', { status: { images: [{ names: ['app:1'], sizeBytes: 5e8 }] } })],
    {},
    'a',
  ],
];
for (const [name, objects, options, favourites, scoring] of CASES) {
  test(name, () => {
    const sim = simulate([node('a'), node('b'), objects, pod('asked', options)], scoring);
    assert.equal(sim.favourites('asked').join(' '), favourites);
  });
}

test.run();
