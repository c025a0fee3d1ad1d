// The label, annotation and taint keys that ebb reads or writes.

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const ARCH = 'kubernetes.io/arch';
export const OS = 'kubernetes.io/os';
export const CORDON_TAINT = 'node.kubernetes.io/unschedulable';

/** Older clusters and older volumes use these keys in place of the current ones. */
export const BETA_LABELS: Readonly<Record<string, string>> = {
  [ZONE]: 'failure-domain.beta.kubernetes.io/zone',
  [REGION]: 'failure-domain.beta.kubernetes.io/region',
  [INSTANCE_TYPE]: 'beta.kubernetes.io/instance-type',
  [ARCH]: 'beta.kubernetes.io/arch',
  [OS]: 'beta.kubernetes.io/os',
};

export const NODE_POOL = 'karpenter.sh/nodepool';
export const CAPACITY_TYPE = 'karpenter.sh/capacity-type';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const KARPENTER_DISRUPTED_TAINT = 'karpenter.sh/disrupted';

/** Annotation on a pool: ebb may act on its nodes. */
export const ADOPTED = 'kube-ebb.io/adopted';
/** Annotation on a node: the command that is removing it. */
export const RECORD = 'kube-ebb.io/record';
/** Label on a replacement claim: the id of the command that launched it. */
export const COMMAND = 'kube-ebb.io/command';
/** `PreferNoSchedule` taint: the node is due to go, so pods should not be moved onto it. */
export const MARK_TAINT = 'kube-ebb.io/leaving';
/** `NoSchedule` taint: the node is being drained and holds a place in the budget. */
export const DRAIN_TAINT = 'kube-ebb.io/draining';
/** Name of the Lease and of the ConfigMap that ebb keeps in each cluster. */
export const OWN_OBJECT_NAME = 'kube-ebb';
