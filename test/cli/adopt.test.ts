import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { test } from 'uvu';
import { ADOPTED, CARRIED } from '../../protocol/names.ts';
import { harnessed, kubeconfigOf } from '../fleet/support/harness.ts';
import { refuse } from '../fleet/support/mock-api.ts';
import { ebb, startEbb } from '../support/cli.ts';
import { pool } from '../support/objects.ts';
import { inTerminal } from '../support/terminal.ts';
import { provisioner } from '../support/v1alpha5.ts';

/** A server that holds one pool, and only notes the patches that it is sent. */
async function cluster(h, stored) {
  const [api, patches, held] = [await h.mockApi(), [], { stored }];
  const serve = async (response, request) => {
    if (request.method === 'PATCH') patches.push(JSON.parse(await text(request)));
    response.end(JSON.stringify({ ...held.stored, metadata: { ...held.stored.metadata, resourceVersion: '1' } }));
  };
  api.fault(new RegExp(`/${stored.kind.toLowerCase()}s/default`), serve, Infinity);
  api.fault(/nodepools/, refuse(404), Infinity);
  const args = [
    'adopt',
    'default',
    '--kubeconfig',
    h.write(`config-${api.url.slice(-5)}`, kubeconfigOf({ eu: api.url })),
  ];
  return { args, patches, held };
}

const unadopted = (nodes = '20%') => pool('default', { adopted: false, budgets: [{ nodes }] });

test(
  'on a terminal, adopt shows the change and makes it only after a yes, and only as shown',
  harnessed(async (h) => {
    const { args, patches, held } = await cluster(h, unadopted());
    const answering = async (keys, meanwhile = () => {}) => {
      const terminal = inTerminal(args);
      await terminal.shows(
        /NodePool default in eu[^]*\+ +kube-ebb.io\/adopted[^]*\n +- nodes: 20%\s+\+ +- nodes: '0'[^]*\[y\/N\]/,
      );
      meanwhile();
      terminal.type(keys);
      return (await terminal.exited).status;
    };
    assert.deepEqual([await answering('\r'), await answering('\u0003'), patches], [1, 1, []]);
    assert.deepEqual([await answering('y\r'), patches.length], [0, 1]);
    assert.deepEqual([await answering('y\r', () => (held.stored = unadopted('90%'))), patches.length], [1, 1]);
    assert.deepEqual([(await inTerminal([...args, '--yes']).exited).status, patches.length], [0, 2]);
  }),
);

test(
  'a closed pipe neither cuts the change short nor hides a failure',
  harnessed(async (h) => {
    const { args, patches } = await cluster(h, unadopted());
    const unread = async (...words) => {
      const running = startEbb(...words);
      running.child.stdout.destroy();
      return (await running.exited).status;
    };
    assert.deepEqual([await unread(...args), patches.length], [0, 1]);
    assert.equal(await unread('doctor'), 1, 'it has no kubeconfig');
  }),
);

test(
  '-o yaml writes nothing, and prints the same patch for Git before and after adoption',
  harnessed(async (h) => {
    const switches = { ttlSecondsAfterEmpty: 30 };
    const forGit = async (stored) => {
      const { args, patches } = await cluster(h, stored);
      const { stdout, stderr } = await ebb(...args, '-o', 'yaml');
      assert.deepEqual([stderr, patches], ['', []]);
      return load(stdout);
    };
    for (const stored of [unadopted(), pool('default', { budgets: [{ nodes: '20%' }] })]) {
      assert.deepEqual(await forGit(stored), {
        apiVersion: 'karpenter.sh/v1',
        kind: 'NodePool',
        metadata: { name: 'default', annotations: { [ADOPTED]: 'true' } },
        spec: { disruption: { budgets: [{ nodes: '20%' }, { nodes: '0' }] } },
      });
    }
    for (const adopted of [false, true]) {
      const { metadata, spec } = await forGit(provisioner('default', { adopted, switches }));
      assert.deepEqual(metadata.annotations, { [ADOPTED]: 'true', [CARRIED]: JSON.stringify(switches) });
      assert.deepEqual(spec, { ttlSecondsAfterEmpty: null });
    }
  }),
);

test.run();
