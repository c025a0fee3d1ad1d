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
export const PROVISIONER = 'karpenter.sh/provisioner-name';
export const PROVISIONER_HASH = 'karpenter.sh/provisioner-hash';
export const CAPACITY_TYPE = 'karpenter.sh/capacity-type';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const KARPENTER_DISRUPTED_TAINT = 'karpenter.sh/disrupted';

/** Annotation on a pool: ebb may act on its nodes. */
export const ADOPTED = 'kube-ebb.io/adopted';
/** What `ADOPTED` says once ebb has stopped acting but the fence is still its own: a release can be run again. */
export const RELEASING = 'releasing';
/** Annotation on a Provisioner: the TTLs and the switch that adoption took out of its spec. */
export const CARRIED = 'kube-ebb.io/carried';
/** Annotation on a Provisioner, as `hash@generation`: what ebb last computed of its spec. */
export const HASHED = 'kube-ebb.io/hashed';
/** Annotation on a node: the command that is removing it. */
export const RECORD = 'kube-ebb.io/record';
/** Label on a replacement claim: the id of the command that launched it. */
export const COMMAND = 'kube-ebb.io/command';
/** Annotation on a Deployment: whether its lone replica gets a Ready successor before it goes. */
export const SURGE = 'kube-ebb.io/surge';
/** Label on a pod that waits for that successor. It stands in for `pod-template-hash`, and keeps its value. */
export const SURGING = 'kube-ebb.io/surging';
/** Annotation on a pod: when it may be moved. */
export const WINDOW = 'kube-ebb.io/window';
/** Annotation on a pod: the reasons for which it may not be moved. */
export const SKIP = 'kube-ebb.io/skip';
/** `PreferNoSchedule` taint: the node is due to go, so pods should not be moved onto it. Hard while it waits for Jobs. */
export const MARK_TAINT = 'kube-ebb.io/leaving';
/** `NoSchedule` taint: the node is being drained and holds a place in the budget. */
export const DRAIN_TAINT = 'kube-ebb.io/draining';
/**
 * Their keys on a plain node. Cluster Autoscaler copies any other taint into its template of a group, and then thinks that
 * a new node would take no pod.
 */
export const PLAIN_TAINTS = {
  [MARK_TAINT]: 'status-taint.cluster-autoscaler.kubernetes.io/kube-ebb-leaving',
  [DRAIN_TAINT]: 'status-taint.cluster-autoscaler.kubernetes.io/kube-ebb-draining',
};
/** A group of plain nodes goes by this and its name. No Karpenter pool can have a slash in its own. */
export const GROUP_PREFIX = 'group/';
/** Name of the Lease and of the ConfigMap that ebb keeps in each cluster. */
export const OWN_OBJECT_NAME = 'kube-ebb';
