import assert from 'node:assert/strict';
import { test } from 'uvu';
import { MACHINES } from '../../deploy/lab/catalog.ts';
import { NODE_CLASS } from '../../deploy/lab/objects.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { holds, useLab } from '../support/lab.ts';

const lab = useLab(test, { provider: 'simulated', crds: 'minimal', scheduler: false, controllers: false });

test('the minimal CRDs fill in the defaults of a NodePool', async () => {
  const spec = { template: { spec: { nodeClassRef: NODE_CLASS, requirements: [] } } };
  const pool = await lab.api.create({ apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata: { name: 'a' }, spec });
  assert.equal(pool.spec.template.spec.expireAfter, '720h');
  assert.deepEqual(pool.spec.disruption, {
    budgets: [{ nodes: '10%' }],
    consolidateAfter: '0s',
    consolidationPolicy: 'WhenEmptyOrUnderutilized',
  });
});

test('the controllers and a configured scheduler can be started late', async () => {
  const pool = { name: 'default' };
  const nodes = ['empty', 'busy'].map((name) => ({ name, pool, machine: MACHINES.medium, zone: 'zone-a' }));
  const apps = [
    { name: 'old', milliCpu: 2000, memoryMib: 8192, replicas: [nodes[1]] },
    { name: 'new', milliCpu: 1000, memoryMib: 4096, replicas: [] },
  ];
  await lab.load(render({ pools: [pool], nodes, apps }));
  await lab.api.patch({ kind: 'ReplicaSet', metadata: { name: 'new', namespace: 'apps' } }, { spec: { replicas: 1 } });
  await lab.stays(() => lab.pods.size === 1, 300);
  lab.plane.startControllers();
  await lab.until(() => lab.pods.size === 2);
  await lab.stays(() => lab.world.podsOn('').length === 1, 300);

  const pluginConfig = [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }];
  lab.plane.startScheduler({ profiles: [{ pluginConfig }] });
  await lab.until(() => lab.pods.all().every((pod) => holds(pod, 'Ready')));
  assert.equal(lab.world.podsOn('busy').length, 2);
});

test.run();
