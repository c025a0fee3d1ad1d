// What every cluster of the benchmark holds: well-packed nodes in an adopted pool, so that ebb has found its end state.
import { kwokType, ZONES } from '../../../deploy/lab/catalog.ts';
import { collectionOf } from '../../../deploy/lab/objects.ts';
import { renderMachine } from '../../../deploy/lab/scenario/machines.ts';
import { render } from '../../../deploy/lab/scenario/render.ts';
import { ADOPTED } from '../../../protocol/names.ts';
import { DAEMONS, fill } from '../../bench/workloads/fill.ts';
import { lifelike } from '../../bench/workloads/lifelike.ts';
import { CPU_MACHINES } from '../../bench/workloads/machines.ts';
import { Random } from '../../bench/workloads/random.ts';
import { services } from '../../bench/workloads/services.ts';

export const catalog = CPU_MACHINES.map(kwokType);
const machines = CPU_MACHINES.filter(({ name }) => /^general-new-(8|16)$/.test(name));

function stored(object) {
  const metadata = { ...lifelike(object).metadata, resourceVersion: '1' };
  return [collectionOf(object.kind).plural, { ...object, metadata }];
}

/** An app of one replica that takes nearly all the room that is left on a node. */
function topUp(node, apps) {
  const pods = [...DAEMONS, ...apps.flatMap((app) => app.replicas.filter((one) => one === node).map(() => app))];
  const left = (resource: string, total: number) =>
    Math.max(0, Math.floor(pods.reduce((rest, pod) => rest - pod[resource], 0.99 * total)));
  const size = {
    milliCpu: left('milliCpu', node.machine.cpu * 1000),
    memoryMib: left('memoryMib', node.machine.memory * 1024),
  };
  return { name: `lone-${node.name}`, ...size, replicas: [node] };
}

/** Objects come as pairs with their plural. `wish` is laid over every app. */
export function scenario(nodes: number, wish = {}) {
  const random = new Random('fleet');
  const usual = services(nodes, random);
  const fitting = (wish) => ({ ...wish, memoryMib: Math.min(wish.memoryMib, 3 * wish.milliCpu) });
  const group = { ...usual, machines, wish: () => fitting({ ...usual.wish(), ...wish }) };
  const filled = fill(group, 0.85, random);
  const apps = [...filled.apps, ...filled.nodes.map((node) => topUp(node, filled.apps))];
  const [pool, ...rest] = render({ pools: [group.pool], nodes: filled.nodes, apps, daemons: DAEMONS });
  pool.metadata.annotations = { ...pool.metadata.annotations, [ADOPTED]: 'true' };
  pool.spec.disruption.budgets.push({ nodes: '0' });
  return {
    objects: [pool, ...rest].map(stored),
    emptyNode: (name: string) =>
      renderMachine({ name, pool: group.pool, machine: machines[0], zone: ZONES[0] }, pool).map(stored),
  };
}
