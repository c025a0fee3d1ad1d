import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLUSTERS } from '../../deploy/lab/demo/clusters.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { kindOf } from '../../protocol/kubernetes/kinds.ts';
import { parseObject } from '../../protocol/kubernetes/parse.ts';

test('a kind reads and refuses the same once its schema has been compiled', () => {
  const secret = { annotations: { token: 'secret' }, managedFields: [] };
  const objects = render(CLUSTERS.data)
    .filter(kindOf)
    .map((object) => ({ ...object, metadata: { ...object.metadata, ...secret } }));
  const broken = {
    kind: 'Pod',
    metadata: { name: 'a' },
    spec: { containers: [{ resources: { requests: { cpu: 'x' } } }] },
  };
  const read = (object) => {
    try {
      return JSON.stringify(parseObject(kindOf(object) ?? 'Pod', object));
    } catch (error) {
      return error.message;
    }
  };
  const readAll = () => [...objects, broken].map(read);
  const atFirst = readAll();
  for (let round = 0; round < 200; round++) readAll();
  assert.deepEqual(readAll(), atFirst);
  assert.match(atFirst.at(-1), /cpu: expected a quantity/);
  assert.doesNotMatch(atFirst.join(), /secret/);
});

test.run();
