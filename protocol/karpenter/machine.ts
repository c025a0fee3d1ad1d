// The v1alpha5 Machine for a launch. Like a NodeClaim, it inherits nothing from its pool.
import type { Launch } from '../command.ts';
import { V1ALPHA5 } from '../kubernetes/karpenter-v1alpha5.ts';
import { COMMAND, PROVISIONER, PROVISIONER_HASH } from '../names.ts';
import { narrow, pins, quantities } from './claim.ts';
import { hashesOf, type Provisioner } from './provisioner.ts';

const INLINE_PROVIDER = 'compatibility.karpenter.sh/provider';

export function machine(provisioner: Provisioner, launch: Launch, command: string) {
  const { metadata, spec } = provisioner;
  const { name, uid } = metadata;
  const labels = { ...launch.labels, ...spec.labels, [PROVISIONER]: name };
  return {
    apiVersion: V1ALPHA5,
    kind: 'Machine',
    metadata: {
      name: launch.name,
      labels: { ...labels, [COMMAND]: command },
      annotations: {
        ...spec.annotations,
        ...(spec.provider && { [INLINE_PROVIDER]: JSON.stringify(spec.provider) }),
        [PROVISIONER_HASH]: hashesOf(provisioner)[PROVISIONER_HASH],
      },
      ownerReferences: [{ apiVersion: V1ALPHA5, kind: 'Provisioner', name, uid, blockOwnerDeletion: true }],
    },
    spec: {
      taints: spec.taints,
      startupTaints: spec.startupTaints,
      kubelet: spec.kubeletConfiguration,
      machineTemplateRef: spec.providerRef,
      requirements: narrow(spec.requirements, pins(launch, labels)),
      resources: { requests: quantities(launch.requests) },
    },
  };
}
