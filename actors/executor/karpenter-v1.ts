// The only part of the executor that knows NodePools and NodeClaims.
import { z } from 'zod';
import { BadInput } from '../../protocol/errors.ts';
import { adoption, handBack, standDown } from '../../protocol/karpenter/handover.ts';
import { claimName, nodeClaim } from '../../protocol/karpenter/node-claim.ts';
import { API_VERSION, NodePool } from '../../protocol/karpenter/node-pool.ts';
import { COMMAND } from '../../protocol/names.ts';
import { hasStatus, unlessMissing, type KubeClient } from '../kubernetes/client.ts';
import { listAll } from '../kubernetes/list.ts';
import { factOf, retryConflicts } from './api.ts';
import type { Claim, Provider } from './provider.ts';

const POOLS = { apiVersion: API_VERSION, plural: 'nodepools' };
const CLAIMS = { apiVersion: API_VERSION, plural: 'nodeclaims' };
const HANDOVER = { adopt: adoption, standDown, handBack };

const ClaimExtras = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  status: z.object({ nodeName: z.string().optional() }).optional(),
});

function claimOf(object: unknown): Claim {
  const { metadata, status } = ClaimExtras.parse(object);
  return { ...factOf('NodeClaim', object)!, nodeName: status?.nodeName, resourceVersion: metadata.resourceVersion };
}

export function karpenterV1(kube: KubeClient): Provider {
  const getPool = (name: string) => unlessMissing(kube.get({ ...POOLS, name }));

  async function create(claim: { metadata: { name: string } }): Promise<Claim> {
    try {
      return claimOf(await kube.create(CLAIMS, claim));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return claimOf(await kube.get({ ...CLAIMS, name: claim.metadata.name }));
    }
  }

  async function noSuchPool(name: string): Promise<never> {
    const pools = await listAll(kube, { ...POOLS, optional: true }, (pool) => NodePool.parse(pool).metadata.name);
    if (pools.resourceVersion === undefined) {
      throw new BadInput(
        `This cluster does not serve ${API_VERSION} NodePools. Check --context, or install Karpenter.`,
      );
    }
    const known = pools.items.length > 0 ? `Choose from ${pools.items.join(', ')}` : 'This cluster has none';
    throw new BadInput(`There is no NodePool "${name}". ${known}.`);
  }

  return {
    claimName,

    async pool(name) {
      const pool = await getPool(name);
      return pool === undefined ? undefined : factOf('NodePool', pool);
    },

    async claim(name) {
      const claim = await unlessMissing(kube.get({ ...CLAIMS, name }));
      return claim === undefined ? undefined : claimOf(claim);
    },

    claims: async () => (await listAll(kube, { ...CLAIMS, optional: true }, claimOf)).items,

    async prepare(launch, command) {
      const pool = await getPool(launch.pool);
      const fact = pool === undefined ? undefined : factOf('NodePool', pool);
      if (!fact?.adopted || !fact.fenced || !fact.usable || fact.static) {
        return { refused: `ebb may no longer launch in pool ${launch.pool}` };
      }
      const { claim, refused } = nodeClaim(NodePool.parse(pool), launch, command);
      return claim ? { order: () => create(claim) } : { refused };
    },

    // Only ever the claim: deleting the Node, or touching a finalizer, would go round Karpenter's own drain.
    async terminate({ name, uid, resourceVersion }) {
      await unlessMissing(kube.delete({ ...CLAIMS, name }, { preconditions: { uid, resourceVersion } }));
    },

    async keep({ name }) {
      await unlessMissing(kube.patch({ ...CLAIMS, name }, { metadata: { labels: { [COMMAND]: null } } }));
    },

    handOver: (name, step, dryRun) =>
      retryConflicts(async () => {
        const patch = HANDOVER[step](NodePool.parse((await getPool(name)) ?? (await noSuchPool(name))));
        if (patch && !dryRun) await kube.patch({ ...POOLS, name }, patch);
        return patch;
      }),
  };
}
