// `ebb events` and `ebb top`, on a real NATS server with a real ingest and monitor.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { runMonitor } from '../../actors/monitor/index.ts';
import { systemClock as clock } from '../../actors/runtime/clock.ts';
import { announce, createRunFolder } from '../../actors/runtime/local-runs.ts';
import { stamp } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { harnessed, waitFor } from '../fleet/support/harness.ts';
import { startIngest } from '../fleet/support/ingest.ts';
import { aNode, aPod } from '../fleet/support/mock-api.ts';
import { Cli } from '../support/cli.ts';
import { startNats } from '../support/nats.ts';
import { inTerminal } from '../support/terminal.ts';

/** A server that the commands find with no flags, as they do a plain run's. */
async function fleet(h, { history = true } = {}) {
  const nats = await startNats();
  h.defer(() => nats.stop());
  const bus = await nats.connect();
  if (history) await bus.keepHistory(2 ** 20);
  const env = { XDG_RUNTIME_DIR: (process.env.XDG_RUNTIME_DIR = h.folder), TZ: 'UTC' };
  announce(createRunFolder(), { url: nats.url, clusters: ['eu', 'us'] });
  const ebb = new Cli(env);
  h.defer(() => ebb.close());
  const remove = (cluster, node) => {
    const about = { ...stamp(cluster, Date.now()), id: node };
    const command = { reason: 'underutilized', dryRun: false, nodes: [node], launches: [], moves: 2, saving: 0.25 };
    bus.publish(subjects.decisions(cluster), { ...about, ...command });
    bus.publish(subjects.progress(cluster), { ...about, node, outcome: 'removed', message: 'underutilized' });
    return bus.flush();
  };
  return { bus, env, ebb, remove };
}

test(
  'events replays by cluster, node and time, and follows',
  harnessed(async (h) => {
    const { ebb, remove } = await fleet(h);
    await remove('eu', 'a');
    await remove('us', 'b\u001b[2J');
    const following = ebb.start('events', '--follow');
    await following.printed(/removed +b/);
    await remove('eu', 'c');
    await following.printed(/removed +c/);
    assert.match(
      following.stdout,
      /^[\d-]{10} [\d:]{8} {2}eu {2}decided +remove a \(underutilized\); evict 2 pods; save \$183 a month\n/,
    );
    assert.deepEqual([following.stdout.split('\n').length, following.stdout.includes('\u001b')], [7, false]);

    following.child.stdout.destroy();
    await remove('us', 'unread');
    assert.equal((await following.exited).status, 0);

    const kinds = async (...args) => {
      const lines = (await ebb.run('events', '-o', 'json', ...args)).stdout.split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line)).map(({ kind, id }) => `${kind} ${id}`);
    };
    assert.deepEqual(await kinds('--context', 'eu'), ['decision a', 'progress a', 'decision c', 'progress c']);
    assert.deepEqual(await kinds('--node', 'c', '--since', '2d'), ['decision c', 'progress c']);
    const none = await ebb.run('events', '--since', '2200-01-01');
    assert.deepEqual([none.status, none.stdout], [0, '']);
    assert.match(none.stderr, /No events since 2200-01-01 00:00:00/);
    assert.equal((await ebb.run('events', '--since', 'yesterday')).status, 2);
  }),
);

test(
  'with no history, events says so, and can still follow',
  harnessed(async (h) => {
    const { ebb, remove } = await fleet(h, { history: false });
    assert.equal((await ebb.run('events')).status, 1);
    const following = ebb.start('events', '-f');
    await following.printed(/no history[^]*new events only/);
    await waitFor('a live event', () => remove('eu', 'a').then(() => /removed +a/.test(following.stdout)));
  }),
);

test(
  'top shows nodes, savings and events, obeys its keys, and gives the terminal back',
  harnessed(async (h) => {
    const { bus, env, ebb, remove } = await fleet(h);
    const apis = { eu: await h.mockApi(), us: await h.mockApi() };
    for (const [cluster, api] of Object.entries(apis)) {
      for (const name of ['one', 'two'])
        api.put('nodes', aNode(`${cluster}-${name}`, { 'node.kubernetes.io/instance-type': 'small' }));
      api.put('pods', aPod('web', `${cluster}-one`, { resources: { requests: { cpu: '3' } } }));
      startIngest(h, api.client(), bus, cluster);
      void runMonitor({ cluster, bus, clock, signal: h.signal });
    }
    const top = inTerminal(['top'], env);
    await top.shows(/\$730 a month/);
    await top.shows(/eu-one +small +■+·+ +75%/);
    await remove('eu', 'eu-two');
    apis.eu.remove('nodes', 'eu-two');
    await top.shows(/\$548 a month ▼ 25% +In .* ebb removed 1 node, saving \$183 a month/);
    await top.shows(/removed +eu-two/);

    top.type('\u001b[C');
    await top.shows(/Nodes of us 2/);
    top.type('/two\r');
    await top.shows(/Nodes of us 1 of 2/);
    top.type('q');
    const { status, output } = await top.exited;
    assert.deepEqual([status, output.endsWith('\u001b[?25h\u001b[?1049l')], [0, true]);

    const still = await waitFor('a still picture', async () =>
      /us-two.*/.exec((await ebb.run('top', '--context', 'us')).stdout),
    );
    assert.deepEqual([still.input.includes('\u001b'), /1 cluster, 2 nodes, 1 pod/.test(still.input)], [false, true]);
  }),
);

test.run();
