import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { container, pod, workload } from '../support/objects.ts';

const MIB = 2 ** 20;
const shapeOf = (spec, status?) => new Reducer().reduce('Pod', pod('p', { spec, status })).fact.shape;
const app = (cpu) => container('app', { cpu });
const init = (cpu) => container('init', { cpu });
const sidecar = (cpu) => container('sidecar', { cpu }, { restartPolicy: 'Always' });
const limited = (limits, requests?) => ({ name: 'app', resources: { limits, requests } });
const granted = (name, actual, allocated = actual) => [
  { name, resources: { requests: { cpu: actual } }, allocatedResources: { cpu: allocated } },
];
const pending = (reason) => [{ type: 'PodResizePending', status: 'True', reason }];

const CASES = [
  ['containers add up', { containers: [app(1), app('250m')] }, { cpu: 1250 }],
  ['zero is left out', { containers: [app(0)] }, {}],
  [
    'fractions are added before rounding',
    { containers: [1, 2].map(() => container('app', { memory: '500m' })) },
    { memory: 1 },
  ],
  [
    'the largest init container counts if it is larger',
    { containers: [app(1)], initContainers: [init(3), init(2)] },
    { cpu: 3000 },
  ],
  ['a sidecar runs beside the containers', { containers: [app(1)], initContainers: [sidecar(2)] }, { cpu: 3000 }],
  [
    'a sidecar runs beside a later init container',
    { containers: [app(1)], initContainers: [sidecar(1), init(3)] },
    { cpu: 4000 },
  ],
  [
    'a sidecar does not run beside an earlier one',
    { containers: [app(1)], initContainers: [init(3), sidecar(1)] },
    { cpu: 3000 },
  ],
  [
    'overhead comes on top',
    { containers: [app(1)], overhead: { cpu: '250m', memory: '1Mi' } },
    { cpu: 1250, memory: MIB },
  ],
  [
    'a limit stands in for a missing request',
    { containers: [limited({ cpu: 2, 'hugepages-2Mi': '4Mi', 'example.com/gpu': 1 }, { cpu: 1 })] },
    { cpu: 1000, 'hugepages-2Mi': 4 * MIB, 'example.com/gpu': 1 },
  ],
  [
    'a pod-level request replaces the containers’',
    { containers: [container('app', { cpu: 1, memory: '1Mi' })], resources: { requests: { cpu: 3 } } },
    { cpu: 3000, memory: MIB },
  ],
  [
    'a pod-level limit counts only where no container asks',
    { containers: [app(1)], resources: { limits: { cpu: 3, memory: '2Mi' } } },
    { cpu: 1000, memory: 2 * MIB },
  ],
  [
    'a pod that is shrinking holds what it has',
    { containers: [app(1)] },
    { cpu: 3000 },
    { containerStatuses: granted('app', 2, 3) },
  ],
  [
    'a deferred resize holds what it asks for',
    { containers: [app(4)] },
    { cpu: 4000 },
    { containerStatuses: granted('app', 1), conditions: pending('Deferred') },
  ],
  [
    'an infeasible resize does not',
    { containers: [app(4)] },
    { cpu: 1000 },
    { containerStatuses: granted('app', 1), conditions: pending('Infeasible') },
  ],
  [
    'nor as older clusters report it',
    { containers: [app(4)] },
    { cpu: 1000 },
    { containerStatuses: granted('app', 1), resize: 'Infeasible' },
  ],
  [
    'a sidecar can be resized',
    { containers: [app(1)], initContainers: [sidecar(1)] },
    { cpu: 3000 },
    { initContainerStatuses: granted('sidecar', 2) },
  ],
];
for (const [name, spec, requests, status] of CASES) {
  test(name, () => assert.deepEqual(shapeOf(spec, status).requests, { ...requests, pods: 1 }));
}

test('for scoring, a missing request counts as 100m and 200 MiB, and a zero as zero', () => {
  const { scoredCpu, scoredMemory } = shapeOf({ containers: [container('bare'), app(0), app(1)] });
  assert.deepEqual([scoredCpu, scoredMemory], [1100, 600 * MIB]);
});

test('a template is sized as the pod that it will make', () => {
  const [owner] = workload('web', [], { spec: { containers: [limited({ cpu: 2 })] } });
  const { template } = new Reducer().reduce('ReplicaSet', owner).fact;
  assert.deepEqual(template, { requests: { cpu: 2000, pods: 1 }, scoredCpu: 2000, scoredMemory: 200 * MIB });
});

test.run();
