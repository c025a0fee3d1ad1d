// Annotations of Kubernetes and of other autoscalers that ebb reads.

export const MIRROR = 'kubernetes.io/config.mirror';
export const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';
export const BETA_DEFAULT_CLASS = 'storageclass.beta.kubernetes.io/is-default-class';

/** On a Deployment's ReplicaSet, as of when it was made or last scaled: the replicas wanted, and those with `maxSurge`. */
export const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
export const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';
/** It rises when the ReplicaSet becomes the newest again, in a rollback. */
export const REVISION = 'deployment.kubernetes.io/revision';

/** Karpenter's opt-outs before v1beta1, on a pod and on a node. */
export const DO_NOT_EVICT = 'karpenter.sh/do-not-evict';
export const DO_NOT_CONSOLIDATE = 'karpenter.sh/do-not-consolidate';

export const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
export const SAFE_LOCAL_VOLUMES = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';
export const DAEMON_POD = 'cluster-autoscaler.kubernetes.io/daemonset-pod';
