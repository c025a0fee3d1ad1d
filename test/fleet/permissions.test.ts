// The shipped configuration, on three real servers.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { Events } from 'nats';
import { test } from 'uvu';
import { connectBus } from '../../actors/runtime/bus.ts';
import { dial } from '../../actors/runtime/nats/dial.ts';
import { generated } from '../../deploy/nats/generate.ts';
import { stamp } from '../../protocol/events.ts';
import { compareText } from '../../protocol/selectors.ts';
import { EVERY_CLUSTER, subjects } from '../../protocol/subjects.ts';
import { Cli, ebb as runEbb } from '../support/cli.ts';
import { certificate } from './support/certificate.ts';
import { harnessed, kubeconfigOf, waitFor, type Harness } from './support/harness.ts';
import { aNode, aPod } from './support/mock-api.ts';
import { NatsCluster } from './support/nats-cluster.ts';

const nats = new NatsCluster();
test.before(() => nats.start(['eu', 'us']));
test.after(() => nats.scope.close());

const of = (cluster: string, topics: string) => topics.split(' ').map((topic) => `ebb.v1.${cluster}.${topic}`);
const INGEST = 'ingest.snapshot ingest.presence ingest.inventory ingest.health ingest.stage';
const EXECUTOR = 'executor.decision executor.progress executor.report';
const SELECTORS = 'selectors.proposal selectors.presence selectors.standing selectors.misplaced';
const MONITOR = 'monitor.status monitor.stages monitor.presence';
const EVERY_TOPIC = `${INGEST} ${EXECUTOR} ${SELECTORS} ${MONITOR} ask.snapshot ask.nodes ask.pause ask.status`;
const CREATE = '$JS.API.STREAM.CREATE.EBB_DECISIONS';
const REPLAY = '$JS.API.CONSUMER.CREATE.EBB_DECISIONS';
const DESTROY = ['DELETE', 'PURGE', 'UPDATE', 'MSG.DELETE'].map((verb) => `$JS.API.STREAM.${verb}.EBB_DECISIONS`);
const everywhere = (topics: string) => ['eu', 'us', '_all'].flatMap((cluster) => of(cluster, topics));
const PUBLISHES = [...everywhere(EVERY_TOPIC), CREATE, REPLAY, ...DESTROY, '$SRV.PING', 'elsewhere'];
const SUBSCRIPTIONS = [
  ...everywhere(EVERY_TOPIC),
  ...of('*', EVERY_TOPIC),
  '>',
  'ebb.v1.>',
  'ebb.v1.*.*.*',
  '_INBOX.>',
  '$JS.>',
];

const REPORTS = `ingest.inventory ingest.health ingest.stage ${EXECUTOR} selectors.standing monitor.status monitor.stages`;
const anywhere = (topics: string) => [...everywhere(topics), ...of('*', topics)];
const VIEWER = {
  publish: [...everywhere('ask.nodes'), 'ebb.v1._all.ask.status', REPLAY, '$SRV.PING'],
  subscribe: [...anywhere(REPORTS), '_INBOX.>'],
};
/** Whatever is not here has to be refused. */
const ALLOWED = {
  eu: {
    publish: of('eu', `${INGEST} ${EXECUTOR} ask.snapshot`),
    subscribe: of(
      'eu',
      `${INGEST} ${EXECUTOR} ${SELECTORS} monitor.status monitor.stages ask.snapshot ask.nodes ask.pause`,
    ),
  },
  selectors: {
    publish: everywhere(`${SELECTORS} ask.snapshot`),
    subscribe: anywhere(`${REPORTS} ingest.snapshot ingest.presence selectors.presence`),
  },
  monitor: {
    publish: [...everywhere(MONITOR), CREATE],
    subscribe: [
      ...anywhere(`${REPORTS} ingest.presence selectors.proposal monitor.presence`),
      'ebb.v1._all.ask.status',
      '_INBOX.>',
    ],
  },
  listener: { publish: [], subscribe: anywhere(REPORTS) },
  viewer: VIEWER,
  operator: { ...VIEWER, publish: [...VIEWER.publish, ...everywhere('ask.pause')] },
};

for (const [user, allowed] of Object.entries(ALLOWED)) {
  test(`the server refuses the user "${user}" every publish and subscription that is not its own`, async () => {
    const connection = await dial(nats.access(user));
    const refused = new Set<string>();
    void (async () => {
      for await (const { type, permissionContext: { operation, subject } = {} } of connection.status()) {
        if (type === Events.Error) refused.add(`${operation} ${subject}`);
      }
    })();
    for (const subject of SUBSCRIPTIONS) connection.subscribe(subject, { callback() {} });
    for (const subject of PUBLISHES) connection.publish(subject);
    await waitFor('the last refusal', () => refused.has('publish elsewhere'));
    await connection.close();
    const letThrough = (operation: string, tried: string[]) =>
      tried.filter((one) => !refused.has(`${operation} ${one}`)).sort(compareText);
    assert.deepEqual(letThrough('publish', PUBLISHES), allowed.publish.toSorted(compareText));
    assert.deepEqual(letThrough('subscription', SUBSCRIPTIONS), allowed.subscribe.toSorted(compareText));
  });
}

async function busOf(h: Harness, user: string) {
  const bus = await connectBus(nats.access(user));
  h.defer(() => bus.close());
  return bus;
}

test(
  'an agent and a hub work with these rights alone, over TLS, and let no secret out',
  harnessed(async (h) => {
    const api = await h.mockApi();
    api.put('nodes', aNode('a'));
    api.put('pods', aPod('web', 'a', { command: ['s3cret-command'], env: [{ name: 'KEY', value: 's3cret-value' }] }));
    const overheard: string[] = [];
    const hub = await dial(nats.access('hub'));
    h.defer(() => hub.close());
    for (const subject of of('eu', EVERY_TOPIC).slice(0, -1)) {
      hub.subscribe(subject, { callback: (_, message) => void overheard.push(message.string()) });
    }

    const ebb = new Cli({
      KUBECONFIG: h.write('kubeconfig', kubeconfigOf({ admin: api.url }, { token: 's3cret-token' })),
    });
    h.defer(() => ebb.close());
    const runs = Object.entries({
      eu: ['ingest,executor', '--cluster-name', 'eu', '--dry-run', '--log-level', 'debug'],
      selectors: ['selectors'],
      monitor: ['monitor'],
    }).map(([user, args]) => ebb.start('run', '--roles', ...args, { env: nats.env(user) }));
    const statuses = await h.collect(await busOf(h, 'listener'), subjects.status(EVERY_CLUSTER));
    await waitFor('a whole status', () => {
      const { eligible = {}, actors = [] } = statuses.at(-1) ?? {};
      return Object.keys(eligible).length === 4 && actors.filter(({ state }) => state === 'ok').length === 4;
    });
    assert.match((await ebb.run('status', { env: nats.env('viewer') })).stdout, /^eu\b[^]*1 node, 1 pod/);

    const viewer = await dial(nats.access('viewer'));
    h.defer(() => viewer.close());
    await waitFor('service discovery', async () => {
      const names = [];
      for await (const { name } of await viewer.services.client().ping()) names.push(name);
      return names.sort().join() === 'ebb-executor,ebb-ingest,ebb-monitor,ebb-selectors';
    });

    const [agent, reader] = [await busOf(h, 'eu'), await busOf(h, 'viewer')];
    await waitFor('history', async () => {
      agent.publish(subjects.progress('eu'), { ...stamp('eu', 0), id: 'c1', node: 'a', message: '' });
      return reader
        .replay({})
        [Symbol.asyncIterator]()
        .next()
        .then(
          ({ value }) => value,
          () => undefined,
        );
    });
    const logs = runs.map(({ output }) => output).join();
    assert.doesNotMatch(logs, /NATS refused/);
    assert.match(overheard.join(), /shop\/web/);
    assert.doesNotMatch(logs + overheard.join(), /s3cret|secret-of/);
  }),
);

test(
  'a wrong password, a server that is not trusted and a bad file each get their own message',
  harnessed(async (h) => {
    const { url, files } = nats.access('viewer');
    const stranger = certificate(h.folder, 'stranger');
    await assert.rejects(
      connectBus({ url: url.replaceAll('secret', 'guess'), files }),
      /did not accept the credentials/,
    );
    await assert.rejects(connectBus({ url, files: { ca: stranger.cert } }), /TLS with NATS.*--nats-ca/);
    await assert.rejects(connectBus({ url, files: { cert: stranger.cert } }), { exitStatus: 2, message: /--nats-key/ });
    await assert.rejects(connectBus({ url, files: { creds: stranger.cert } }), {
      exitStatus: 2,
      message: /\.creds file/,
    });
  }),
);

test('`ebb permissions` keeps an agent to its own cluster, however that is named', async () => {
  const { stdout } = await runEbb('permissions', 'ingest,executor', '--cluster-name', '*');
  const { publish, subscribe } = JSON.parse(stdout);
  const others = [...publish.allow, ...subscribe.allow].filter((subject) => !subject.startsWith('ebb.v1._2a.'));
  assert.deepEqual(others, ['_INBOX.>', '$SRV.>']);
  assert.equal((await runEbb('permissions', 'ingest', '--cluster-name', '')).status, 2);
});

test('the shipped permissions and schemas are up to date; if not, run `npm run generate`', () => {
  const folder = new URL('../../deploy/nats/', import.meta.url);
  const paths = ['permissions.conf', ...readdirSync(new URL('schemas/v1', folder)).map((file) => `schemas/v1/${file}`)];
  assert.deepEqual(new Map(paths.map((path) => [path, readFileSync(new URL(path, folder), 'utf8')])), generated());
});

test.run();
