// A lab for tests: one control plane for a whole file, emptied before each test.
//
//   const lab = useLab(test);
//   test('a node goes', async () => {
//     await lab.load(objects);
//     lab.ebb.start('run', '--catalog', lab.catalogFile);
//     await lab.until(() => !lab.nodes.get('a'));
//     lab.assertOrder(lab.event('ADDED', 'Node', 'new'), lab.event('DELETED', 'Node', 'a'));
//   });
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Connection } from '../../actors/kubernetes/client.ts';
import { chartToken } from '../../deploy/lab/chart.ts';
import { kubeconfigText } from '../../deploy/lab/kubeconfig.ts';
import { Lab, type LabOptions } from '../../deploy/lab/lab.ts';
import type { ApiEvent } from '../../deploy/lab/mirror.ts';
import { conditionOf, keyOf, type KubeObject } from '../../deploy/lab/objects.ts';
import { Cli } from './cli.ts';

export { DEFAULT_CATALOG, kwokType, ZONES } from '../../deploy/lab/catalog.ts';
export { conditionOf, holds } from '../../deploy/lab/objects.ts';

/** `chart` holds values for the Helm chart. */
type TestLabOptions = LabOptions & { chart?: object };

const versionOf = ({ object }: { object: KubeObject }) => Number(object.metadata.resourceVersion);

export class TestLab extends Lab {
  /** The built `ebb`, with this lab as its KUBECONFIG. What it starts is killed after each test. */
  ebb!: Cli;
  /** The Helm chart's service account. `ebb run` and the actors of a test have no rights but its. */
  account!: { kubeconfig: string; kube: Connection };
  declare readonly options: TestLabOptions;
  #events: ApiEvent[] = [];

  /** ebb's own client, as an administrator. */
  get kube() {
    return this.api.kube;
  }
  get nodes() {
    return this.world.nodes;
  }
  get claims() {
    return this.world.claims;
  }
  get pools() {
    return this.world.pools;
  }
  get pods() {
    return this.world.pods;
  }

  /** What has happened to pools, claims, nodes and pods in this test, loading aside, in the order that etcd stored it. */
  get events(): ApiEvent[] {
    return this.#events.toSorted((a, b) => versionOf(a) - versionOf(b));
  }

  /** The first such event, for a name or whatever `matches`. `EVICTED` is the beginning of a deletion. */
  event(type: ApiEvent['type'] | 'EVICTED', kind: string, matches: string | ((object) => unknown) = () => true) {
    return this.events.find(
      ({ type: actual, object, previous }) =>
        object.kind === kind &&
        (type === 'EVICTED'
          ? object.metadata.deletionTimestamp && !previous?.metadata.deletionTimestamp
          : actual === type) &&
        (typeof matches === 'string' ? [keyOf(object), object.metadata.name].includes(matches) : matches(object)),
    );
  }

  /** Asserts that all these events happened, and in this order. */
  assertOrder(...events: (ApiEvent | undefined)[]): void {
    events.forEach((event, index) => assert.ok(event, `event ${index + 1} never happened`));
    const names = (all: ApiEvent[]) => all.map(({ type, object }) => `${type} ${object.kind} ${keyOf(object)}`);
    const happened = events as ApiEvent[];
    assert.deepEqual(names(happened.toSorted((a, b) => versionOf(a) - versionOf(b))), names(happened));
  }

  /** Asserts that `condition` stays true for this long. */
  async stays(condition: () => unknown, ms: number): Promise<void> {
    for (const end = Date.now() + ms; Date.now() < end; await sleep(50)) {
      this.check();
      assert.ok(await condition(), `${String(condition)} stopped being true\n${this.describe()}`);
    }
  }

  /** As `Lab.until`, and on failure shows the cluster and what ebb printed. */
  override async until<T>(condition: () => T | Promise<T>, timeoutMs = 60_000) {
    try {
      return await super.until(condition, timeoutMs);
    } catch (cause) {
      throw new Error(this.describe(), { cause });
    }
  }

  describe(): string {
    const line = (object: KubeObject, facts: unknown[]) =>
      [object.kind, keyOf(object), object.metadata.deletionTimestamp && 'deleting', ...facts].filter(Boolean).join(' ');
    return [
      'The cluster:',
      ...this.claims
        .all()
        .map((claim) => line(claim, claim.status?.conditions?.map(({ type, status }) => `${type}=${status}`) ?? [])),
      ...this.nodes.all().map((node) => line(node, node.spec.taints?.map(({ key }) => key) ?? [])),
      ...this.pods
        .all()
        .slice(0, 60)
        .map((pod) => line(pod, [pod.status?.phase, pod.spec.nodeName, conditionOf(pod, 'PodScheduled')?.message])),
      this.ebb?.recentOutput(),
    ].join('\n');
  }

  override async start(): Promise<this> {
    await super.start();
    const token = await chartToken(this.api, this.options.chart);
    const kubeconfig = this.scope.write('account.kubeconfig', kubeconfigText({ ...this.plane.access, token }));
    this.account = { kubeconfig, kube: connect({ kubeconfig }) };
    this.ebb = new Cli({ KUBECONFIG: this.kubeconfig }, { KUBECONFIG: kubeconfig });
    for (const mirror of Object.values(this.world.mirrors)) mirror.listen((event) => this.#events.push(event));
    return this;
  }

  /** Takes objects, or lists of them at any depth. */
  override async load(...objects): Promise<KubeObject[]> {
    const stored = await super.load(objects.flat(Infinity));
    const loadedAt = new Map(stored.map((object) => [object.metadata.uid, versionOf({ object })]));
    this.#events = this.#events.filter((event) => versionOf(event) > (loadedAt.get(event.object.metadata.uid) ?? 0));
    return stored;
  }

  override async reset(): Promise<void> {
    await this.ebb.close();
    await super.reset();
    this.#events = [];
  }

  override async stop(): Promise<void> {
    await this.ebb?.close();
    this.account?.kube.close();
    await super.stop();
  }
}

/** For a lab that one test has to itself. The caller stops it. */
export const startLab = (options?: TestLabOptions) => new TestLab(options).start();

/** One lab for all the tests of a uvu suite. Each test finds it empty. */
export function useLab(suite, options?: TestLabOptions): TestLab {
  const lab = new TestLab(options);
  let used = false;
  suite.before(() => lab.start());
  suite.before.each(async () => {
    if (used) await lab.reset();
    used = true;
  });
  suite.after(() => lab.stop());
  return lab;
}
