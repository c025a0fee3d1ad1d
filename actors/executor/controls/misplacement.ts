// Evicts misplaced pods: one at a time, while no drain is evicting, and each only after the same checks as any other.
import type { PodFact } from '../../../protocol/cluster/facts.ts';
import { stamp } from '../../../protocol/events.ts';
import { subjects } from '../../../protocol/subjects.ts';
import type { Misplaced } from '../../../workers/tasks.ts';
import { evict } from '../api.ts';
import { podsOn } from '../pods-on.ts';
import { PATIENCE } from '../limits.ts';
import { willing } from '../pacing.ts';
import type { Term } from '../term.ts';
import type { View } from '../view.ts';
import { book } from './books.ts';

export class Misplacement {
  readonly #term: Term;
  #proposed = { pods: new Set<string>(), at: -Infinity };

  constructor(term: Term) {
    this.#term = term;
    void this.#listen();
  }

  async #listen(): Promise<void> {
    const { bus, cluster, clock, signal } = this.#term.io;
    for await (const { pods } of bus.subscribe(subjects.misplaced(cluster), { signal, limit: 1 }))
      this.#proposed = { pods: new Set(pods), at: clock.now() };
  }

  reconcile(view: View): void {
    const { pods, at } = this.#proposed;
    if (pods.size === 0 || view.now - at >= PATIENCE.proposalMs || !this.#isQuiet(view)) return;
    this.#term.jobs.ask('misplaced', this.#term.stamp, async () => {
      const offered = [...pods]
        .flatMap((key) => view.state.pods.get(key) ?? [])
        .filter((pod) => this.#isPaced(pod, view));
      if (offered.length === 0) return;
      const answer = await this.#term.simulate('misplaced', { pods: offered.map(({ key }) => key) });
      const movable = answer.pods.filter(({ to, held }) => to !== null && !held);
      for (const { key } of offered) if (!movable.some(({ pod }) => pod === key)) pods.delete(key);
      const first = offered.find(({ key }) => key === movable[0]?.pod);
      if (first) await this.#move(first, movable[0]!);
    });
  }

  #isQuiet({ removals }: View): boolean {
    return this.#term.evictions.open === 0 && !removals.some(({ record }) => record.phase === 'draining');
  }

  #isPaced = (pod: PodFact, view: View) => willing([pod], this.#term.evictions.pace(view)).length > 0;

  async #move({ key, uid, node }: PodFact, { to, rule }: Misplaced): Promise<void> {
    const { io, evictions, unseen, pauses } = this.#term;
    const known = this.#term.view().machine(node);
    const [freshNode, pods, freshPool] = await Promise.all([
      unseen.editNode(node, () => undefined),
      podsOn(io.kube, node),
      known?.claim && io.provider.pool(known.claim.pool),
      pauses.read(),
    ]);
    const [view, pod] = [this.#term.view(), pods.find((one) => one.uid === uid && !one.terminating)];
    if (!known || !freshNode || !pod || !this.#term.trusted || !this.#isQuiet(view)) return;
    const machine = { ...known, node: freshNode, pool: known.claim ? freshPool : known.pool };
    const about = { machine, occasion: 'misplaced' as const, pods: [pod], chargeKey: uid };
    const veto = view.nodeVeto(machine, 'underutilized') ?? view.podVeto(machine, [pod]) ?? view.controls.hold(about);
    if (veto || !this.#isPaced(pod, view)) return void this.#proposed.pods.delete(key);

    // If the eviction waited for this to be stored, the pod would by then be cooling down.
    book(this.#term, view, [about]);
    this.#proposed.pods.delete(key);
    evictions.add(pod, 'misplaced', to!, view);
    const result = await evict(io.kube, pod).catch((error: unknown) => {
      evictions.failed(pod, io.clock.now());
      throw error;
    });
    if (result !== 'evicted') return evictions.refused(pod);
    const message = `evicted the misplaced pod ${key}, for ${to}: ${rule}`;
    io.bus.publish(subjects.progress(io.cluster), { ...stamp(io.cluster, view.now), id: uid, node, message });
    io.log.info(message);
  }
}
