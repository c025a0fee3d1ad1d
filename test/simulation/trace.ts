// A line for each change to the cluster that helps in reading a failure.
import { commandOf, isDeleting, isReady, nameOf, recordOf, taintsOf } from './cluster/read.ts';

const ofClaim = (claim) => [claim.status?.providerID && 'launched', commandOf(claim) && `for ${commandOf(claim)}`];

const STATES = {
  pods: (pod) => [pod.spec.nodeName ? `on ${pod.spec.nodeName}` : 'pending', isReady(pod) && 'Ready'],
  nodes: (node) => [
    !isReady(node) && 'NotReady',
    ...taintsOf(node).map(({ key }) => key),
    recordOf(node) && `${recordOf(node).phase} in ${recordOf(node).id}`,
  ],
  nodeclaims: ofClaim,
  machines: ofClaim,
  leases: ({ spec }) => [`held by ${spec.holderIdentity}`],
};

export function describe({ plural, before, after, caller }) {
  if (!STATES[plural]) return undefined;
  const stateOf = (object) =>
    object ? [...STATES[plural](object), isDeleting(object) && 'deleting'].filter(Boolean).join(', ') : 'gone';
  if (stateOf(before) === stateOf(after)) return undefined;
  const by = caller ? ` <- ${caller.verb} by ${caller.process.name}` : '';
  return `  ${plural}/${nameOf(after ?? before)}: ${stateOf(after) || 'plain'}${by}`;
}
