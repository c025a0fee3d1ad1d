// Real dumps and reported cases, which are not ours to commit. They are tested where a copy lies beside the repository.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { test } from 'uvu';
import { awsTypesByName } from '../../protocol/prices/aws.ts';
import { EBB, ebb } from '../support/cli.ts';

const SHARED = join(import.meta.dirname, '../../../shared');
const whereThere = (path, name, body) => existsSync(join(SHARED, path)) && test(name, () => body(join(SHARED, path)));

test('every built-in type has a price, a generation and less room than its size', () => {
  const types = [...awsTypesByName().values()];
  assert.equal(types.length, 1345);
  for (const { name, labels, capacity, allocatable, offerings } of types) {
    assert.ok(offerings[0].price > 0 && labels['karpenter.k8s.aws/instance-generation'] > 0, name);
    assert.ok(allocatable.cpu < capacity.cpu && allocatable.memory < capacity.memory, name);
  }
});

whereThere('data/aws-us-east-1.csv', 'the built-in table agrees with its source', (path) => {
  const types = awsTypesByName();
  for (const line of readFileSync(path, 'utf8').trim().split(/\r?\n/).slice(1)) {
    const [name, arch, category, family, generation, size, cores, mib, cpu, memory, pods, , gpus, gpu, price] =
      line.split(',');
    const { labels, allocatable: room, offerings } = types.get(name);
    assert.deepEqual(Object.values(labels).slice(0, 8), [
      arch,
      'linux',
      category,
      family,
      generation,
      size,
      cores,
      mib,
    ]);
    assert.deepEqual(
      [room.cpu, room.memory / 2 ** 20, room.pods, room[gpu] ?? 0, offerings[0].price / 1e6],
      [cpu, memory, pods, gpus, price].map(Number),
    );
  }
});

const DUMPS = {
  'openshift-aws': { nodes: 6, pods: 239 },
  'eks-bank-of-anthos': { nodes: 3, pods: 15 },
  'kurl-longhorn': { nodes: 3, pods: 58 },
  'harvester-rke2': { nodes: 1, pods: 66 },
  'minikube-1.34': { nodes: 1, pods: 25 },
  'sonobuoy-aws': { nodes: 3, pods: 19 },
};
for (const [name, counts] of Object.entries(DUMPS)) {
  whereThere(`data/dumps/${name}`, `${name} plans, and is known to be partial`, async (path) => {
    const { stdout, stderr } = await ebb('plan', path, '-o', 'json');
    assert.equal(stderr, '');
    const { cluster, gaps } = JSON.parse(stdout);
    assert.deepEqual([cluster, gaps.length > 0], [counts, true]);
  });
}

whereThere('cases', 'every reported case holds', async (path) => {
  const run = promisify(execFile)(process.execPath, [join(path, 'check.mjs'), path, process.execPath, EBB]);
  assert.match((await run.catch((failure) => failure)).stdout, /^(\d+) of \1 cases hold/);
});

test.run();
