// What a pod asks for, as kube-scheduler adds it up. Sums are exact, and are rounded once at the end.
import type { Size } from '../cluster/scheduling.ts';
import type { ResourceList } from '../kubernetes/common.ts';
import type { Container, ContainerStatus, PodSpec } from '../kubernetes/pod.ts';
import { amountOfMillis, parseMillis } from '../quantity.ts';
import { recordOf } from './common.ts';

/** What the kubelet has granted, which differs from the spec while a pod is resized in place. */
export type Granted = { containers: ContainerStatus[]; infeasible: boolean };

type Millis = Map<string, bigint>;

const millisOf = (quantities: ResourceList): Millis =>
  new Map(Object.entries(quantities ?? {}).map(([name, quantity]) => [name, parseMillis(quantity)!]));

const combine =
  (pick: (a: bigint, b: bigint) => bigint) =>
  (a: Millis, b: Millis): Millis => {
    const result = new Map(a);
    for (const [name, amount] of b) result.set(name, pick(result.get(name) ?? 0n, amount));
    return result;
  };
const sum = combine((a, b) => a + b);
const max = combine((a, b) => (a > b ? a : b));
const override = combine((_, b) => b);

const SCORED_IF_MISSING = millisOf({ cpu: '100m', memory: '200Mi' });

export const isSidecar = (initContainer: Container) => initContainer.restartPolicy === 'Always';

/** The API server fills in missing requests from limits on a pod, but not on a template. */
const declared = ({ resources }: Container) => millisOf(Object.assign({}, resources?.limits, resources?.requests));

function held(container: Container, granted: Granted | undefined): Millis {
  const status = granted?.containers.find(({ name }) => name === container.name);
  if (!status?.resources) return declared(container);
  const actual = max(millisOf(status.resources.requests), millisOf(status.allocatedResources));
  return granted?.infeasible ? actual : max(actual, declared(container));
}

/** The most that the containers need at once: each init container runs beside the sidecars started before it. */
function peakOf(spec: PodSpec, granted: Granted | undefined, ifMissing: Millis): Millis {
  let running: Millis = new Map();
  let peak: Millis = new Map();
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) running = sum(running, override(ifMissing, held(container, granted)));
    else peak = max(peak, sum(running, override(ifMissing, declared(container))));
  }
  for (const container of spec.containers) running = sum(running, override(ifMissing, held(container, granted)));
  return max(peak, running);
}

const isCompute = (name: string) => name === 'cpu' || name === 'memory';

/** Under pod-level limits, a missing request is what the containers ask for together, or else the limit. */
function podLevelOf(spec: PodSpec): Millis {
  const limits = millisOf(spec.resources?.limits);
  const ofContainers =
    limits.size > 0 ? [...peakOf(spec, undefined, new Map())].filter(([name]) => isCompute(name)) : [];
  const all = [...limits, ...ofContainers, ...millisOf(spec.resources?.requests)];
  return new Map(all.filter(([name]) => isCompute(name) || name.startsWith('hugepages-')));
}

export function sizeOf(spec: PodSpec, granted?: Granted): Size {
  const podLevel = podLevelOf(spec);
  const total = (ofContainers: Millis) => sum(override(ofContainers, podLevel), millisOf(spec.overhead));

  const requests = [...total(peakOf(spec, granted, new Map())).set('pods', 1000n)].filter(([, millis]) => millis > 0n);
  const scored = total(peakOf(spec, granted, SCORED_IF_MISSING));
  return {
    requests: recordOf(requests.map(([name, millis]) => [name, amountOfMillis(name, millis)])),
    scoredCpu: amountOfMillis('cpu', scored.get('cpu') ?? 0n),
    scoredMemory: amountOfMillis('memory', scored.get('memory') ?? 0n),
  };
}
