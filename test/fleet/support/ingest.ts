import { randomUUID } from 'node:crypto';
import { runIngest } from '../../../actors/ingest/index.ts';
import type { KubeClient } from '../../../actors/kubernetes/client.ts';
import type { Bus } from '../../../actors/runtime/bus.ts';
import { systemClock as clock } from '../../../actors/runtime/clock.ts';
import { silentLog as log } from '../../../actors/runtime/log.ts';
import { Replica } from '../../../actors/runtime/replica.ts';
import { scoped } from '../../../actors/runtime/scope.ts';
import { DEFAULT_POLICY as policy } from '../../../protocol/cluster/state.ts';
import type { Harness } from './harness.ts';

const offerings = [{ zone: null, capacityType: 'on-demand', price: 250_000, available: true }];
const types = [{ name: 'small', labels: {}, capacity: {}, allocatable: {}, offerings }];
export const catalog = { source: 'test', region: null, date: null, builtIn: false, types };

/** An ingest and a replica that follows it, both ending with the test. */
export function startIngest(h: Harness, kube: KubeClient, bus: Bus, cluster: string = randomUUID()) {
  const problems: (string | undefined)[] = [];
  const replica = new Replica({ cluster, bus, clock, signal: h.signal });
  const options = { cluster, kube, bus, clock, log, catalog, policy, namespace: 'ebb' };
  const ended = scoped(
    (signal) => runIngest({ ...options, signal, onProblem: (text) => problems.push(text) }),
    h.signal,
  );
  h.defer(() => ended);
  return { cluster, replica, problems };
}
