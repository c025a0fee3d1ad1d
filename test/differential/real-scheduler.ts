// Asks kube-scheduler about pods without changing them or the cluster. An extender is told which nodes passed the
// filters and then which one won, and refuses to bind, so that every probe meets the same cluster.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Lab } from '../../deploy/lab/lab.ts';
import { createAll } from '../../deploy/lab/load.ts';
import { conditionOf, keyOf } from '../../deploy/lab/objects.ts';
import { isProbe, type Scenario } from './generate.ts';

export type Answer = { feasible: string[]; chosen?: string };

const gated = (pod) => ({ ...pod, spec: { ...pod.spec, schedulingGates: [{ name: 'example.com/turn' }] } });
const belongsToPod = ({ metadata }) => metadata.ownerReferences?.[0]?.kind === 'Pod';

export class RealScheduler {
  readonly #lab = new Lab({ scheduler: false, controllers: false, kubelets: false, provider: 'none', crds: 'minimal' });
  /** By the pod's UID. */
  readonly #answers = new Map<string, Answer>();
  readonly #extender = createServer((request, response) => {
    json(request).then(
      (body) => response.end(JSON.stringify(request.url === '/filter' ? this.#filter(body) : this.#bind(body))),
      () => response.destroy(),
    );
  });

  async start(): Promise<void> {
    await this.#lab.start();
    await once(this.#extender.listen(0, '127.0.0.1'), 'listening');
  }

  async stop(): Promise<void> {
    await this.#lab.stop();
    this.#extender.close();
  }

  /** The answer for each probe by name, and the objects as the API server stored them. */
  async ask({ objects, scoring }: Scenario) {
    const lab = this.#lab;
    await lab.reset();
    this.#answers.clear();
    const load = (some) => createAll(lab.api, some, { controlled: false });
    const loaded = await load(
      objects.filter((each) => !belongsToPod(each)).map((each) => (isProbe(each) ? gated(each) : each)),
    );
    const claims = await load(objects.filter(belongsToPod));
    const listed = [...(await lab.api.list('Namespace')), ...(await lab.api.list('Pod'))];
    const stored = [...loaded.filter(({ kind }) => kind !== 'Pod'), ...claims, ...listed];

    // A scheduler reads the whole cluster before its first pod. One left running could lag behind the loading.
    lab.plane.startScheduler(this.#configuration(scoring));
    const answers = new Map<string, Answer>();
    for (const probe of loaded.filter(isProbe)) answers.set(probe.metadata.name, await this.#release(probe));
    return { answers, stored };
  }

  async #release(probe): Promise<Answer> {
    const lab = this.#lab;
    await lab.api.patch(probe, { spec: { schedulingGates: null } });
    // The scheduler reports a failure only after it has given back the room that it had set aside.
    const { reason, message } = await lab.until(() => {
      const scheduled = conditionOf(lab.world.pods.get(keyOf(probe)), 'PodScheduled');
      return scheduled?.reason !== 'SchedulingGated' && scheduled;
    });
    await lab.api.reap(probe);
    const answer = this.#answers.get(probe.metadata.uid) ?? { feasible: [] };
    if (reason !== 'Unschedulable' && !answer.chosen)
      throw new Error(`The scheduler failed on ${keyOf(probe)}: ${message}`);
    return answer;
  }

  #filter({ Pod: { metadata, spec }, NodeNames }) {
    if (this.#answers.has(metadata.uid)) return { NodeNames: [] };
    this.#answers.set(metadata.uid, { feasible: NodeNames.toSorted() });
    // Past this point the scheduler would wait for a volume that nothing here provisions.
    return { NodeNames: spec.volumes?.some(({ ephemeral }) => ephemeral) ? [] : NodeNames };
  }

  #bind({ PodUID, Node }) {
    this.#answers.get(PodUID).chosen = Node;
    return { Error: 'only asking' };
  }

  #configuration(scoring) {
    const urlPrefix = `http://127.0.0.1:${this.#extender.address().port}`;
    const pluginConfig = [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: scoring } } }];
    return {
      profiles: [{ schedulerName: 'default-scheduler', pluginConfig }],
      extenders: [{ urlPrefix, filterVerb: 'filter', bindVerb: 'bind', nodeCacheCapable: true, httpTimeout: '60s' }],
    };
  }
}
