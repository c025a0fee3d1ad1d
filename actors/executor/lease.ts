// The Kubernetes Lease that makes one executor the owner of a cluster.
import { z } from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { OWN_OBJECT_NAME } from '../../protocol/names.ts';
import { hasStatus, unlessMissing, type KubeClient } from '../kubernetes/client.ts';
import type { Clock } from '../runtime/clock.ts';
import { LEASE } from './limits.ts';

const Stored = z.object({
  metadata: z.looseObject({ resourceVersion: z.string() }),
  spec: z
    .looseObject({ holderIdentity: z.string().optional(), leaseDurationSeconds: z.number().optional() })
    .prefault({}),
});
type Stored = z.infer<typeof Stored>;

const microTime = (ms: number) => new Date(ms).toISOString().replace('Z', '000Z');

type Options = { kube: KubeClient; clock: Clock; namespace: string; identity: string };

export class Lease {
  readonly #options: Options;
  readonly #target;
  readonly #call = { timeoutMs: LEASE.callMs };
  #renewedAt = -Infinity;
  /** Another's lease is timed from when its version was first seen here, so clocks need not agree. */
  #seen = { version: '', at: 0 };
  holder: string | undefined;

  constructor(options: Options) {
    this.#options = options;
    const { namespace } = options;
    this.#target = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases', namespace, name: OWN_OBJECT_NAME };
  }

  get held(): boolean {
    const age = this.#options.clock.now() - this.#renewedAt;
    return age >= 0 && age < LEASE.actForMs;
  }

  /** Takes the lease or renews it, unless another holds it. */
  async claim(): Promise<void> {
    const { kube, clock, identity } = this.#options;
    const stored = await this.#read();
    this.holder = stored?.spec.holderIdentity;
    const ours = this.holder === identity;
    if (!ours) this.#renewedAt = -Infinity;
    if (stored && this.holder && !ours && !this.#hasExpired(stored)) return;

    const now = clock.now();
    const { name, ...leases } = this.#target;
    const lease = {
      apiVersion: leases.apiVersion,
      kind: 'Lease',
      metadata: stored?.metadata ?? { name },
      spec: {
        ...stored?.spec,
        holderIdentity: identity,
        leaseDurationSeconds: LEASE.durationMs / 1000,
        renewTime: microTime(now),
        ...(!ours && { acquireTime: microTime(now) }),
      },
    };
    try {
      await (stored ? kube.replace(this.#target, lease, this.#call) : kube.create(leases, lease, this.#call));
      [this.#renewedAt, this.holder] = [now, identity];
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }

  /** Lets a successor start at once. */
  async release(): Promise<void> {
    if (this.holder !== this.#options.identity) return;
    this.#renewedAt = -Infinity;
    const stored = await this.#read();
    if (stored?.spec.holderIdentity !== this.#options.identity) return;
    const { resourceVersion } = stored.metadata;
    const patch = { metadata: { resourceVersion }, spec: { holderIdentity: null } };
    await this.#options.kube.patch(this.#target, patch, this.#call);
  }

  /** A client whose calls end with `signal`, and which writes only while the lease is held. */
  guard(signal: AbortSignal): KubeClient {
    const { kube } = this.#options;
    const write = async <T>(send: () => Promise<T>) => {
      if (!this.held || signal.aborted) throw new Failure('this executor no longer holds the Lease');
      return send();
    };
    return {
      get: (target, options) => kube.get(target, { ...options, signal }),
      list: (collection, options) => kube.list(collection, { ...options, signal }),
      watch: (collection, options) => kube.watch(collection, { ...options, signal }),
      create: (where, body, options) => write(() => kube.create(where, body, { ...options, signal })),
      replace: (target, body, options) => write(() => kube.replace(target, body, { ...options, signal })),
      patch: (target, body, options) => write(() => kube.patch(target, body, { ...options, signal })),
      delete: (target, options) => write(() => kube.delete(target, { ...options, signal })),
    };
  }

  async #read(): Promise<Stored | undefined> {
    return Stored.optional().parse(await unlessMissing(this.#options.kube.get(this.#target, this.#call)));
  }

  #hasExpired({ metadata, spec }: Stored): boolean {
    const now = this.#options.clock.now();
    if (metadata.resourceVersion !== this.#seen.version) this.#seen = { version: metadata.resourceVersion, at: now };
    return now - this.#seen.at >= Math.max(LEASE.durationMs, (spec.leaseDurationSeconds ?? 0) * 1000);
  }
}
