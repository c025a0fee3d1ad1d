// What Karpenter keeps up to date on NodePools and on running NodeClaims.
import { HASH, HASH_VERSION, KNOWN_HASH_VERSION, templateHash } from '../../../protocol/karpenter/hash.ts';
import { Template } from '../../../protocol/karpenter/node-pool.ts';
import { NODE_POOL } from '../../../protocol/names.ts';
import { condition, conditionOf, withConditions, type NodeClaim, type NodePool } from '../objects.ts';
import type { World } from '../world.ts';
import { satisfies } from './offers.ts';

const OWN_DRIFT_REASONS = ['NodePoolDrifted', 'RequirementsDrifted'];

export const hashAnnotations = (pool: NodePool) => ({
  [HASH]: templateHash(Template.parse(pool.spec.template)),
  [HASH_VERSION]: KNOWN_HASH_VERSION,
});

export async function maintainPool({ api }: World, pool: NodePool): Promise<void> {
  const annotations = hashAnnotations(pool);
  if (pool.metadata.annotations?.[HASH] !== annotations[HASH]) await api.update(pool, { metadata: { annotations } });
  else if (!conditionOf(pool, 'Ready')) await api.update(pool, { status: { conditions: [condition('Ready')] } });
}

function driftReason({ metadata: { annotations, labels = {} } }: NodeClaim, pool: NodePool): string | undefined {
  const current = hashAnnotations(pool);
  const comparable = annotations?.[HASH] && annotations[HASH_VERSION] === current[HASH_VERSION];
  if (comparable && annotations[HASH] !== current[HASH]) return 'NodePoolDrifted';
  return satisfies(labels, pool.spec.template.spec.requirements) ? undefined : 'RequirementsDrifted';
}

/** A `Drifted` condition with any other reason stands for drift in the cloud, such as a new image, and is kept. */
export async function markDrift({ api, pools }: World, claim: NodeClaim): Promise<void> {
  const pool = pools.get(claim.metadata.labels?.[NODE_POOL] ?? '') as NodePool | undefined;
  if (!pool) return;
  const [reason, marked] = [driftReason(claim, pool), conditionOf(claim, 'Drifted')];
  if (reason && marked?.status !== 'True') {
    await api.update(claim, { status: { conditions: withConditions(claim, condition('Drifted', 'True', reason)) } });
  } else if (!reason && OWN_DRIFT_REASONS.includes(marked?.reason ?? '')) {
    await api.update(claim, { status: { conditions: claim.status!.conditions!.filter((other) => other !== marked) } });
  }
}

/** Karpenter writes this at most once in 10 s for each claim. */
export async function notePodEvent({ api }: World, claim: NodeClaim): Promise<void> {
  if (Date.now() - Date.parse(claim.status?.lastPodEventTime ?? '') < 10_000) return;
  await api.patch(claim, { status: { lastPodEventTime: new Date().toISOString() } }, 'status');
}
