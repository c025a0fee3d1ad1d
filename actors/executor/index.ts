// A cluster's executor: the one actor that writes to it. It acts only while it holds the Lease and trusts its replica.
import { randomUUID } from 'node:crypto';
import { REPORT_MS, subjects } from '../../protocol/subjects.ts';
import type { Pool } from '../../workers/pool.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import type { ActorOptions } from '../runtime/clusters.ts';
import { every } from '../runtime/every.ts';
import { Replica } from '../runtime/replica.ts';
import { scoped } from '../runtime/scope.ts';
import { Alarm } from './alarm.ts';
import { nodeEditor } from './api.ts';
import { hasPool, karpenter } from './karpenter.ts';
import type { RecordEvent } from './kube-events.ts';
import { Lease } from './lease.ts';
import { LEASE, PATIENCE } from './limits.ts';
import { dryPass, livePass, type Pass } from './loop.ts';
import { takePauseOrders } from './pause-orders.ts';
import { Proposals } from './proposals.ts';
import { Reporter } from './reporter.ts';
import { Term } from './term.ts';
import { findLeftovers, noteGivenBack, undo } from './undo.ts';

/** The loop runs at every change, but no more often than the first figure and no less often than the second. */
const BUSY = { leastMs: 50, mostMs: 200 };
const IDLE = { leastMs: 50, mostMs: 1000 };
/** In a large cluster a pass is slow, so the loop rests for this many times as long, within reason. */
const REST = { factor: 5, mostMs: 500 };
const UNDO_AGAIN_MS = 5000;

export type ExecutorOptions = ActorOptions & {
  kube: KubeClient;
  pool: Pool;
  /** Where the Lease and the ConfigMap are. */
  namespace: string;
  dryRun: boolean;
  /** Its name in the Lease. Only an executor that is known to be dead may have had the same. */
  identity?: string;
  recordEvent?: RecordEvent;
};

export async function runExecutor(options: ExecutorOptions): Promise<void> {
  // The Lease and the bus are still needed after `options.signal`, to clean up.
  await scoped((alive) => new Executor(options, alive).run());
}

class Executor {
  readonly #options: ExecutorOptions;
  readonly #alive: AbortSignal;
  readonly #replica: Replica;
  readonly #lease: Lease;
  readonly #reporter: Reporter;
  readonly #proposals = new Proposals();
  readonly #alarm = new Alarm();
  /** With nothing under way and nothing proposed, only this wakes the loop early. */
  readonly #proposed = new Alarm();
  #leaseProblem: string | undefined;

  constructor(options: ExecutorOptions, alive: AbortSignal) {
    [this.#options, this.#alive] = [options, alive];
    this.#replica = new Replica(options);
    this.#lease = new Lease({ ...options, identity: options.identity ?? randomUUID() });
    this.#reporter = new Reporter(options);
  }

  async run(): Promise<void> {
    const { clock, signal, dryRun, log } = this.#options;
    void this.#listen();
    void takePauseOrders({
      ...this.#options,
      hasPool: (name) => hasPool(karpenter(this.#options.kube), this.#replica.state.policy, name),
    });
    void every(REPORT_MS, clock, this.#alive, () => this.#report());
    if (dryRun) {
      while (!signal.aborted)
        await this.#term(
          dryPass,
          () => this.#options.kube,
          () => true,
        );
      return;
    }
    let renewals: Promise<void> | undefined;
    await scoped((leading) => {
      renewals = this.#keepLease(leading);
      return this.#lead();
    }).finally(async () => {
      await renewals;
      await this.#lease.release().catch((error: Error) => log.warn(`could not release the Lease: ${error.message}`));
    });
  }

  async #listen(): Promise<void> {
    const { bus, cluster, clock, signal } = this.#options;
    for await (const proposal of bus.subscribe(subjects.proposals(cluster), { signal, limit: 64 })) {
      this.#proposals.receive(proposal, clock.now());
      if (!this.#proposals.areEmpty) this.#proposed.ring();
      this.#alarm.ring();
    }
  }

  #report(): void {
    this.#options.onProblem(this.#leaseProblem ?? this.#replica.doubt);
    this.#reporter.report(this.#lease.held);
  }

  async #keepLease(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#options;
    while (!signal.aborted) {
      const held = this.#lease.held;
      const problem = await this.#lease.claim().then(
        () => undefined,
        (error: Error) => error.message,
      );
      if (problem && problem !== this.#leaseProblem) log.warn(problem);
      this.#leaseProblem = problem;
      if (this.#lease.held !== held) {
        log.info(held ? 'lost the Lease' : 'holds the Lease');
        this.#alarm.ring();
      }
      await clock.sleep(this.#lease.held && !problem ? LEASE.renewEveryMs : LEASE.tryEveryMs, signal);
    }
  }

  async #lead(): Promise<void> {
    const { clock, signal } = this.#options;
    const lease = this.#lease;
    let undoAt: number | undefined;
    while (!signal.aborted) {
      if (!lease.held) undoAt = undefined;
      else if (this.#replica.fresh) {
        await this.#term(
          livePass,
          (scope) => lease.guard(scope),
          () => lease.held,
        );
        // A term outlasts a short loss of sight, so one that ends blind has been so for long enough.
        undoAt = this.#replica.fresh ? undefined : clock.now();
      } else if (clock.now() >= (undoAt ??= clock.now() + PATIENCE.blindMs)) {
        undoAt = (await this.#undoAll(this.#replica.doubt!)) ? Infinity : clock.now() + UNDO_AGAIN_MS;
      }
      await this.#alarm.sleep(BUSY.mostMs, clock, signal);
    }
    if (lease.held) await this.#undoAll('ebb is stopping');
  }

  /** Runs passes while `mayGoOn`, but none on a stale replica, and ends once the replica has been stale for long. */
  async #term(passOf: (term: Term) => Pass, kubeFor: (scope: AbortSignal) => KubeClient, mayGoOn: () => boolean) {
    const { clock } = this.#options;
    const [replica, proposals, reporter] = [this.#replica, this.#proposals, this.#reporter];
    let term: Term | undefined;
    await scoped(async (signal) => {
      const kube = kubeFor(signal);
      const provider = karpenter(kube);
      term = new Term({
        ...this.#options,
        kube,
        provider,
        replica,
        proposals,
        reporter,
        signal,
        wake: this.#alarm.ring,
      });
      const pass = passOf(term);
      for (let seenAt = clock.now(); !signal.aborted && mayGoOn() && clock.now() - seenAt < PATIENCE.blindMs;) {
        if (replica.fresh) seenAt = clock.now();
        const began = clock.now();
        const busy = replica.fresh && pass();
        const { leastMs, mostMs } = busy ? BUSY : IDLE;
        await clock.sleep(Math.max(leastMs, Math.min(REST.mostMs, REST.factor * (clock.now() - began))), signal);
        const alarm = !busy && replica.fresh && proposals.areEmpty ? this.#proposed : this.#alarm;
        await alarm.sleep(mostMs, clock, signal);
      }
    }, this.#options.signal).finally(() => term?.jobs.settled());
    reporter.blockers.clear();
  }

  /** Resolves to whether nothing is left. */
  async #undoAll(why: string): Promise<boolean> {
    const { clock, log, namespace } = this.#options;
    const kube = this.#lease.guard(this.#alive);
    const hands = { kube, clock, provider: karpenter(kube), editNode: nodeEditor(kube) };
    try {
      const { nodes, replacements, unreadable } = await findLeftovers(hands);
      await noteGivenBack(hands, namespace, nodes, why);
      // A record that cannot be read may be any replacement's.
      const deleted = await undo(hands, { nodes, replacements: unreadable.length > 0 ? [] : replacements });
      for (const { name, record } of nodes)
        if (typeof record === 'object') this.#reporter.outcome(name, record, 'kept', why);
      if (nodes.length + deleted.length > 0)
        log.info({ nodes: nodes.length, replacements: deleted.length }, `undid what was under way: ${why}`);
      return true;
    } catch (error) {
      log.error(`could not undo what is under way; \`ebb release\` can: ${(error as Error).message}`);
      return false;
    }
  }
}
