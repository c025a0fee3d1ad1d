import type { KeptCode } from '../../../protocol/command.ts';

/** Each reason for keeping a node, in a few words, and what would free it. One with no `fix` is not a fault. */
export const ADVICE: Record<KeptCode, { title: string; fix?: string }> = {
  'control-plane': { title: 'control plane' },
  unmanaged: { title: 'outside any pool' },
  'not-adopted': { title: 'pool not adopted', fix: 'Run `ebb adopt POOL`.' },
  'static-pool': { title: 'in a static pool' },
  'not-initialized': { title: 'still starting' },
  deleting: { title: 'being deleted' },
  'in-progress': { title: 'part of a command' },
  'opt-out': { title: 'opted out', fix: 'Remove the annotation, or gather the pods that need it on fewer nodes.' },
  budget: {
    title: 'disruption budget',
    fix: "Raise the budgets of the pool or in ebb's configuration, or plan with --now inside their window.",
  },
  policy: {
    title: 'switched off',
    fix: "Check the pool's spec.disruption or TTLs, and the deprovisioners in ebb's configuration.",
  },
  'too-recent': {
    title: 'changed recently',
    fix: "Wait, or shorten the pool's consolidateAfter or ttlSecondsAfterEmpty.",
  },
  backoff: { title: 'backing off after a failure', fix: 'Mend the cause. ebb tries again by itself.' },
  paused: { title: 'paused', fix: 'Run `ebb resume`, with the name of the pool if only that is paused.' },
  limits: { title: 'pool limits', fix: "Raise the pool's spec.limits, to leave room for a replacement." },
  window: { title: 'outside its window', fix: 'Wait, widen `windows`, or plan with --now inside one.' },
  rate: { title: 'hourly rate', fix: 'Wait, or raise `rates`.' },
  'saving-floor': { title: 'saves too little', fix: 'Lower the floors under `saving`.' },
  cooldown: { title: 'cooling down', fix: 'Wait, or shorten `cooldown`.' },
  spare: { title: 'kept as spare room', fix: 'Lower `spare`.' },
  preference: { title: 'soft spread or affinity', fix: "Switch off `keep`, or drop the pod's preference." },
  team: { title: "a team's annotation", fix: 'Wait, change the annotation, or set `teams.maxDelay`.' },
  jobs: { title: 'waiting for Jobs', fix: 'Wait, raise `jobs.nodes`, or shorten `jobs.deadline`.' },
  rollout: { title: 'workload rolling out', fix: 'Wait, or mend the rollout if it is stuck.' },
  unsteady: { title: 'cluster unsteady', fix: 'Mend the nodes that are NotReady or the pods that are Pending.' },
  staged: {
    title: 'staged drift',
    fix: 'Wait for the earlier stages. After a halt, mend the cause and run `ebb resume`.',
  },
  pdb: {
    title: 'PodDisruptionBudget',
    fix: 'Let each pod have one PDB that allows an eviction: add a replica or relax it.',
  },
  'no-controller': {
    title: 'pod with no controller',
    fix: 'Run the pod from a Deployment, StatefulSet or Job, or delete it.',
  },
  'local-storage': {
    title: 'local storage',
    fix: 'If the data can be lost, annotate the pod cluster-autoscaler.kubernetes.io/safe-to-evict=true.',
  },
  unforecastable: {
    title: 'pod cannot be forecast',
    fix: 'Gather such pods in a pool of their own, or drain the node by hand.',
  },
  nominated: { title: 'awaiting a pod' },
  'came-back': { title: 'pods came back', fix: 'Wait: ebb tries again later.' },
  resources: { title: 'no room elsewhere', fix: "Lower the pod's requests, or let the pool launch other sizes." },
  taint: { title: 'taints', fix: 'Give the pod a toleration, or take the taint off the other nodes.' },
  'node-affinity': { title: 'node affinity', fix: "Widen the pod's nodeSelector or required node affinity." },
  'host-port': { title: 'host port', fix: 'Put a Service in place of the hostPort.' },
  volume: { title: 'volumes', fix: "Leave room on another node that can attach the volume, in the volume's zone." },
  spread: { title: 'topology spread', fix: 'Raise maxSkew, or set whenUnsatisfiable: ScheduleAnyway.' },
  'pod-affinity': { title: 'pod affinity', fix: 'Make the affinity preferred, or give it a wider topologyKey.' },
  'pod-anti-affinity': {
    title: 'pod anti-affinity',
    fix: 'Make the anti-affinity preferred, or use a topology spread.',
  },
  'no-other-node': { title: 'no other node' },
  'no-saving': { title: 'nothing cheaper' },
  'unknown-price': {
    title: 'unknown price',
    fix: 'Pass --catalog with a price for its instance type and capacity type.',
  },
  prepaid: { title: 'already paid for' },
  needed: { title: 'needed' },
};
