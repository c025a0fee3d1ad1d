// Two small clusters, each with work for all four deprovisioners.
import { NODE_POOL } from '../../../protocol/names.ts';
import { kwokType, MACHINES, ZONES, type Machine } from '../catalog.ts';
import type { AppSpec, ClusterSpec, NodeSpec, PoolSpec } from '../scenario/spec.ts';

const { medium, large, xlarge } = MACHINES;
const COMPUTE = { name: 'compute', cpu: 8, memory: 16, price: 0.31 };

/** The age of the nodes that expire, which live for 720 hours. */
export const OLD_AGE_MS = 710 * 3_600_000;

export const CATALOG = [...Object.values(MACHINES), COMPUTE].map(kwokType);

const nodesOf = (prefix: string, count: number, pool: PoolSpec, machine: Machine, rest: Partial<NodeSpec> = {}) =>
  Array.from({ length: count }, (_, index) => {
    return { name: `${prefix}-${index + 1}`, pool, machine, zone: ZONES[index % ZONES.length]!, ...rest };
  });

function wasteful(underused: number): ClusterSpec {
  const general = { name: 'general', budget: '25%' };
  // Nothing here is consolidated, so each of its nodes stays until it is empty or expires.
  const batch = { name: 'batch', budget: '2', onlyWhenEmpty: true };
  const roomy = [...nodesOf('roomy', underused, general, large), ...nodesOf('huge', 3, general, xlarge)];
  const outdated = nodesOf('outdated', 3, general, medium, { drifted: true });
  const idle = nodesOf('idle', 2, batch, large);
  const ageing = nodesOf('ageing', 2, batch, large, { expireAfter: '720h' });

  const app = (name: string, milliCpu: number, replicas: NodeSpec[], rest: Partial<AppSpec> = {}): AppSpec => {
    const nodeSelector = { [NODE_POOL]: replicas[0]!.pool.name };
    return { name, milliCpu, memoryMib: 2 * milliCpu, replicas, nodeSelector, ...rest };
  };
  return {
    pools: [general, batch],
    nodes: [...roomy, ...outdated, ...idle, ...ageing],
    daemons: [{ name: 'logs', milliCpu: 100, memoryMib: 128 }],
    apps: [
      app('web', 1000, roomy, { rule: 'zone-spread', maxUnavailable: '25%' }),
      app('api', 500, [...roomy, ...outdated]),
      app('cache', 1000, outdated, { rule: 'one-per-node' }),
      app('database', 1500, roomy.slice(0, 3), { stateful: true, maxUnavailable: 1 }),
      app('reports', 1500, ageing),
    ],
  };
}

export const CLUSTERS = { shop: wasteful(9), data: wasteful(6) };
