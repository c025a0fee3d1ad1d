// Pauses with the user's own credentials. It works with no ebb running and no NATS.
import { z } from 'zod';
import { policyOf, type Config } from '../../../protocol/config.ts';
import { OWN_OBJECT_NAME } from '../../../protocol/names.ts';
import { isResumedBy, type Pause } from '../../../protocol/pause.ts';
import { hasPool, karpenter } from '../../executor/karpenter.ts';
import { loadConfig } from '../../files/config.ts';
import { clientFor, hasStatus, type Connection } from '../../kubernetes/client.ts';
import { listAll } from '../../kubernetes/list.ts';
import { addPause, liftPauses } from '../../kubernetes/pauses.ts';
import { Roster } from '../../kubernetes/roster.ts';
import { systemClock } from '../../runtime/clock.ts';
import type { PauseFlags } from '../flags.ts';
import { failure, type Outcome, type Request } from './request.ts';

const LEASES = {
  apiVersion: 'coordination.k8s.io/v1',
  plural: 'leases',
  fieldSelector: `metadata.name=${OWN_OBJECT_NAME}`,
};
const Lease = z.object({ metadata: z.object({ namespace: z.string() }) });

/** What may not be looked up must not stand in the way of a pause. */
const ifForbidden =
  <Value>(assumed: Value) =>
  (error: unknown) => {
    if (hasStatus(error, 403)) return assumed;
    throw error;
  };

/** Wherever an ebb has kept its Lease, besides the configured one: a forgotten --config must not make a pause miss. */
async function namespacesOf(kube: Connection, configured: string): Promise<string[]> {
  const found = listAll(kube, LEASES, (lease) => Lease.parse(lease).metadata.namespace);
  return [...new Set([configured, ...(await found.then(({ items }) => items, ifForbidden([])))])];
}

export async function directly(request: Request, flags: PauseFlags): Promise<Outcome[]> {
  const [config, roster] = [await loadConfig(flags.config), new Roster({ ...flags, twins: true })];
  // One broken kubeconfig must not keep the other clusters from being paused.
  const broken = roster.refresh().map((problem) => failure('a kubeconfig')(new Error(problem)));
  const asked = [...roster.contexts.values()].map((context) => {
    const kube = clientFor(context, systemClock);
    return requestOf(kube, request, config)
      .catch(failure(kube.cluster))
      .finally(() => kube.close());
  });
  return [...(await Promise.all(asked)), ...broken];
}

async function requestOf(kube: Connection, request: Request, config: Config): Promise<Outcome> {
  const { action, pool, message } = request;
  const { cluster } = kube;
  if (action === 'pause' && pool !== undefined) {
    const exists = await hasPool(karpenter(kube), policyOf(config, cluster), pool).catch(ifForbidden(true));
    if (!exists) return { cluster, outcome: 'no-such-pool', active: [] };
  }
  const now = Date.now();
  const pause: Pause = { pool, by: 'user', since: new Date(now).toISOString(), message };
  const edits = await Promise.all(
    (await namespacesOf(kube, config.namespace)).map(async (namespace) =>
      action === 'pause'
        ? { active: await addPause(kube, namespace, pause), lifted: [] }
        : liftPauses(kube, namespace, isResumedBy(pool), now),
    ),
  );
  const [active, lifted] = [edits.flatMap((edit) => edit.active), edits.flatMap((edit) => edit.lifted)];
  return { cluster, outcome: 'done', active, ...(action === 'resume' && { lifted }) };
}
