// Guarantee 4 for a lone replica that has opted in: it is evicted only once its successor is Ready.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { isBeingDrained } from '../../workers/rules/machines.ts';
import { surgingSet } from '../../workers/rules/surge.ts';
import { hasStatus } from '../kubernetes/client.ts';
import { evict, recordOf } from './api.ts';
import { PATIENCE } from './limits.ts';
import { allowsSurge, putBack, readPod, takeOut } from './surge-api.ts';
import type { Term } from './term.ts';
import type { Removal, View } from './view.ts';
import type { Watch, Watchdog } from './watchdog.ts';

/** An unchanged pod is tried again this often, as when a PDB holds it or the snapshot lags. */
const AGAIN_MS = 1000;

/** Takes the place of an eviction, and answers like one. Resolves to nothing for a pod that is not to surge. */
export async function beginSurge({ io, unseen }: Term, pod: PodFact, watch: Watch) {
  const { state } = io.replica;
  const deployment = surgingSet(pod, state)?.owner;
  try {
    if (!deployment || !(await allowsSurge(io.kube, pod.shape.namespace, deployment.name, state.policy)))
      return undefined;
    // The record first, so that whoever gives the node back knows to look for the pod.
    const node = await unseen.editNode(pod.node, (found) => {
      const record = recordOf(found);
      return record?.phase === 'draining' && !record.surging ? { record: { ...record, surging: true } } : undefined;
    });
    if (!recordOf(node)?.surging) return 'held';
    return (await takeOut(io.kube, pod)) ? 'evicted' : undefined;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    watch.veto = `${pod.key} asks for a surge, which needs get on Deployments, and get and patch on pods`;
    return 'held';
  }
}

const serves = (pod: PodFact | undefined) => pod !== undefined && pod.ready && !pod.terminating;

export class Surges {
  readonly #term: Term;
  readonly #watchdog: Watchdog;
  #since = new Map<string, number>();

  constructor(term: Term, watchdog: Watchdog) {
    [this.#term, this.#watchdog] = [term, watchdog];
  }

  /** `draining` are the nodes from which a pod may be evicted now. */
  reconcile(view: View, draining: Removal[]): void {
    const { io, jobs, evictions } = this.#term;
    const pods = [...view.pods.surging];
    this.#since = new Map(pods.map(({ uid }) => [uid, this.#since.get(uid) ?? view.now]));
    for (const pod of pods) {
      const run = (work: () => Promise<unknown>) =>
        jobs.run(`surge/${pod.uid}`, () => work().then(() => io.clock.sleep(AGAIN_MS, io.signal)));
      const machine = view.machine(pod.node);
      const removal = draining.find(({ name }) => name === pod.node);
      if (removal) this.#advance(pod, this.#watchdog.of(removal)!, view, run);
      else if (!machine || !isBeingDrained(machine))
        run(() => putBack(io.kube, pod).then(() => evictions.refused(pod)));
    }
  }

  #advance(pod: PodFact, watch: Watch, { pods, now }: View, run: (work: () => Promise<unknown>) => void): void {
    const workload = pods.workloadOf(pod);
    const successor = pods.podsOf(workload).find(serves);
    if (pod.optOut && now < pod.optOut.until) watch.veto ??= `${pod.key} opts out with ${pod.optOut.annotation}`;
    else if (now - this.#since.get(pod.uid)! >= PATIENCE.surgeMs)
      watch.veto ??= `the surge of ${pod.key} took too long`;
    else if (successor || pods.replicasOf(workload) === 0) run(() => this.#finish(pod, successor));
  }

  async #finish(pod: PodFact, successor: PodFact | undefined): Promise<void> {
    const { kube } = this.#term.io;
    const [old, next] = await Promise.all([readPod(kube, pod), successor && readPod(kube, successor)]);
    // On this version only: were it put back meanwhile, its ReplicaSet might be deleting the successor.
    if (old?.surging && (!successor || serves(next))) await evict(kube, pod, old.metadata.resourceVersion);
  }
}
