// The only part of the executor that reads and writes Karpenter's objects.
import { z } from 'zod';
import type { ClaimFact, Policy } from '../../protocol/cluster/facts.ts';
import { BadInput } from '../../protocol/errors.ts';
import { claimName } from '../../protocol/karpenter/claim.ts';
import { KINDS, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { COMMAND } from '../../protocol/names.ts';
import { hasStatus, unlessMissing, type KubeClient } from '../kubernetes/client.ts';
import { listAll } from '../kubernetes/list.ts';
import { factOf, retryConflicts } from './api.ts';
import { KARPENTER_APIS, type KarpenterApi } from './karpenter-apis.ts';
import type { Claim, Provider } from './provider.ts';

const all = (kind: KindName) => ({ apiVersion: KINDS[kind].apiVersion, plural: KINDS[kind].plural });

function targetOf({ api, name }: Pick<ClaimFact, 'api' | 'name'>) {
  const { claim } = KARPENTER_APIS.find((each) => KINDS[each.claim].apiVersion === api)!;
  return { ...all(claim), name };
}

const ClaimExtras = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  status: z.object({ nodeName: z.string().optional() }).optional(),
});

function claimOf(api: KarpenterApi, object: unknown): Claim {
  const { metadata, status } = ClaimExtras.parse(object);
  return { ...factOf(api.claim, object)!, nodeName: status?.nodeName, resourceVersion: metadata.resourceVersion };
}

/** One of Karpenter's, or a group of plain nodes. */
export const hasPool = async (provider: Provider, { groups = [] }: Policy, name: string): Promise<boolean> =>
  name.includes('/') ? groups.some(({ pool }) => pool.name === name) : (await provider.pool(name)) !== undefined;

export function karpenter(kube: KubeClient): Provider {
  async function find(role: 'pool' | 'claim', name: string) {
    for (const api of KARPENTER_APIS) {
      const object = await unlessMissing(kube.get({ ...all(api[role]), name }));
      if (object !== undefined) return { api, object };
    }
    return undefined;
  }

  const listEach = <Item>(role: 'pool' | 'claim', digest: (api: KarpenterApi, object: unknown) => Item) =>
    Promise.all(
      KARPENTER_APIS.map(async (api) => ({
        api,
        ...(await listAll(kube, { ...all(api[role]), optional: true }, (object) => digest(api, object))),
      })),
    );

  async function create(api: KarpenterApi, claim: { metadata: { name: string } }): Promise<Claim> {
    try {
      return claimOf(api, await kube.create(all(api.claim), claim));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return claimOf(api, await kube.get({ ...all(api.claim), name: claim.metadata.name }));
    }
  }

  async function noSuchPool(name: string): Promise<never> {
    const lists = await listEach('pool', (api, pool) => factOf(api.pool, pool)!.name);
    const kinds = lists.filter(({ resourceVersion }) => resourceVersion !== undefined).map(({ api }) => api.pool);
    if (kinds.length === 0) {
      throw new BadInput(
        'This cluster serves neither v1 NodePools nor v1alpha5 Provisioners. Check --context. Plain nodes go by group/NAME, from the configuration.',
      );
    }
    const names = lists.flatMap(({ items }) => items);
    const known = names.length > 0 ? `Choose from ${names.join(', ')}` : 'This cluster has none';
    throw new BadInput(`There is no ${kinds.join(' or ')} "${name}". ${known}.`);
  }

  return {
    claimName,

    async pool(name) {
      const found = await find('pool', name);
      return found && factOf(found.api.pool, found.object);
    },

    async claim(name) {
      const found = await find('claim', name);
      return found && claimOf(found.api, found.object);
    },

    claims: async () => (await listEach('claim', claimOf)).flatMap(({ items }) => items),

    async prepare(launch, command) {
      const found = await find('pool', launch.pool);
      const fact = found && factOf(found.api.pool, found.object);
      if (!found || !fact?.adopted || !fact.fenced || !fact.usable || fact.static) {
        return { refused: `ebb may no longer launch in pool ${launch.pool}` };
      }
      const { claim, refused } = found.api.claimFor(found.object, launch, command);
      return claim ? { order: () => create(found.api, claim) } : { refused: refused! };
    },

    // Only ever the claim: deleting the Node, or touching a finalizer, would go round Karpenter's own drain.
    async terminate(claim, resourceVersion) {
      await unlessMissing(kube.delete(targetOf(claim), { preconditions: { uid: claim.uid, resourceVersion } }));
    },

    async keep(claim) {
      await unlessMissing(kube.patch(targetOf(claim), { metadata: { labels: { [COMMAND]: null } } }));
    },

    editPool: (name, step, dryRun) =>
      retryConflicts(async () => {
        const { api, object } = (await find('pool', name)) ?? (await noSuchPool(name));
        if (step === 'adopt') await api.checkAdoption?.(kube);
        const isWanted = step !== 'tend' || factOf(api.pool, object)!.adopted;
        const patch = isWanted ? api.edit(object, step) : undefined;
        if (patch && !dryRun) await kube.patch({ ...all(api.pool), name }, patch);
        return { patch, title: `${api.pool} ${name}`, pool: object, api };
      }),
  };
}
