import type { KubeObject } from '../objects.ts';
import { renderMachine, renderPool } from './machines.ts';
import type { ClusterSpec } from './spec.ts';
import { renderApp, renderDaemon } from './workloads.ts';

/** The objects of a running cluster, as `kubectl get` would list them. */
export function render({ pools, nodes, apps, daemons = [] }: ClusterSpec): KubeObject[] {
  const rendered = new Map(pools.map((pool) => [pool, renderPool(pool)]));
  return [
    ...rendered.values(),
    ...nodes.flatMap((node) => renderMachine(node, rendered.get(node.pool)!)),
    ...daemons.flatMap((daemon) => renderDaemon(daemon, nodes)),
    ...apps.flatMap(renderApp),
  ];
}
