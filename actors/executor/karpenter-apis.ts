// How Karpenter's two APIs differ, as far as the executor is concerned.
import { z } from 'zod';
import type { Launch } from '../../protocol/command.ts';
import { BadInput } from '../../protocol/errors.ts';
import * as nodePool from '../../protocol/karpenter/handover.ts';
import { machine } from '../../protocol/karpenter/machine.ts';
import { nodeClaim } from '../../protocol/karpenter/node-claim.ts';
import { NodePool } from '../../protocol/karpenter/node-pool.ts';
import * as provisioner from '../../protocol/karpenter/provisioner-handover.ts';
import { Provisioner, rehash } from '../../protocol/karpenter/provisioner.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import { listAll } from '../kubernetes/list.ts';
import type { Step } from './provider.ts';

export type KarpenterApi = {
  pool: 'NodePool' | 'Provisioner';
  claim: 'NodeClaim' | 'Machine';
  /** The merge patch that would have made an adopted pool what it is. */
  asAdopted(pool: unknown): object;
  claimFor(
    pool: unknown,
    launch: Launch,
    command: string,
  ): { claim?: { metadata: { name: string } }; refused?: string };
  /** A merge patch, or nothing if that step is done. */
  edit(pool: unknown, step: Step): object | undefined;
  /** Throws if something beyond the pool forbids adopting it. */
  checkAdoption?(kube: KubeClient): Promise<void>;
};

const v1: KarpenterApi = {
  pool: 'NodePool',
  claim: 'NodeClaim',
  asAdopted: (pool) => nodePool.asAdopted(NodePool.parse(pool)),
  claimFor: (pool, launch, command) => nodeClaim(NodePool.parse(pool), launch, command),
  edit: (pool, step) => ({ ...nodePool, tend: () => undefined })[step](NodePool.parse(pool)),
};

const SETTINGS = 'karpenter-global-settings';
const DRIFT_GATE = 'featureGates.driftEnabled';
const Settings = z.object({
  metadata: z.object({ namespace: z.string() }),
  data: z.object({ [DRIFT_GATE]: z.string().optional() }).optional(),
});

const v1alpha5: KarpenterApi = {
  pool: 'Provisioner',
  claim: 'Machine',
  asAdopted: (pool) => provisioner.asAdopted(Provisioner.parse(pool)),
  claimFor: (pool, launch, command) => ({ claim: machine(Provisioner.parse(pool), launch, command) }),
  edit: (pool, step) => ({ ...provisioner, tend: rehash })[step](Provisioner.parse(pool)),

  // Drift has one switch for the whole cluster, which is not ebb's to turn.
  async checkAdoption(kube) {
    const source = { apiVersion: 'v1', plural: 'configmaps', fieldSelector: `metadata.name=${SETTINGS}` };
    const { items } = await listAll(kube, source, (object) => Settings.parse(object));
    const on = items.find(({ data }) => /^(1|t|true)$/i.test(data?.[DRIFT_GATE] ?? ''));
    if (!on) return;
    throw new BadInput(
      `Karpenter would go on replacing drifted nodes beside ebb. Set ${DRIFT_GATE} to "false" in the ConfigMap ${on.metadata.namespace}/${SETTINGS} and restart Karpenter first.`,
    );
  },
};

/** Of two pools with one name, the first one's counts. */
export const KARPENTER_APIS = [v1, v1alpha5];
