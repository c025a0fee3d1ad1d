// Whole replicas on a real server. `npm run fleet:trial` does the same to ones that drain real clusters.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { test } from 'uvu';
import { EVERY_CLUSTER, subjects } from '../../protocol/subjects.ts';
import { Cli } from '../support/cli.ts';
import { startNats } from '../support/nats.ts';
import { harnessed, kubeconfigOf, waitFor } from './support/harness.ts';

test(
  'clusters spread over replicas, follow their kubeconfigs, and outlive a killed replica',
  harnessed(async (h) => {
    const [nats, api, ebb] = [await startNats(), await h.mockApi(), new Cli()];
    h.defer(() => nats.stop());
    h.defer(() => ebb.close());
    const add = (name: string, token = 'old') =>
      h.write(name, kubeconfigOf({ admin: `${api.url}/${name}` }, { token }));
    const start = () =>
      ebb.start('run', '--roles', 'ingest', '--kubeconfig-dir', h.folder, { env: { EBB_NATS: nats.url } });
    const health = await h.collect(await nats.connect(), subjects.health(EVERY_CLUSTER, 'ingest'));
    const served = (clusters: string, ...loads: number[]) =>
      waitFor(`${clusters} to be served as ${loads.join()}`, () => {
        const latest = [...new Map(health.map((one) => [one.cluster, one])).values()].filter(
          ({ state }) => state === 'ok',
        );
        const instances = latest.map(({ instance }) => instance);
        const counts = [...new Set(instances)].map(
          (instance) => instances.filter((other) => other === instance).length,
        );
        return isDeepStrictEqual(
          [
            latest
              .map(({ cluster }) => cluster)
              .sort()
              .join(''),
            counts,
          ],
          [clusters, loads],
        );
      });

    for (const name of 'abcx') add(name);
    const [first, second] = [start(), start()];
    await served('abcx', 2, 2);

    rmSync(join(h.folder, 'x'));
    add('d');
    add('a', 'new');
    await served('abcd', 2, 2);
    for (const watch of api.watches('pods')) watch.end();
    await waitFor('the new token', () => api.requests.some(({ headers }) => headers.authorization === 'Bearer new'));

    await first.crash();
    await served('abcd', 4);
    assert.equal((await second.stop()).status, 0);
  }),
);

test.run();
