import { ZONES, type Machine } from '../../../deploy/lab/catalog.ts';
import type { AppSpec, NodeSpec, PoolSpec, Size } from '../../../deploy/lab/scenario/spec.ts';
import type { Random } from './random.ts';

export const DAEMONS = [
  { name: 'network', milliCpu: 50, memoryMib: 96 },
  { name: 'metrics', milliCpu: 120, memoryMib: 200 },
];

/** An app before its replicas have nodes. */
export type Wish = Omit<AppSpec, 'name' | 'replicas'> & { count: number };

/** Nodes of one pool, and the kind of app that runs on them. */
export type Group = {
  pool: PoolSpec;
  count: number;
  machines: Machine[];
  node?: () => Partial<NodeSpec>;
  wish: () => Wish;
};

type Room = Required<Size> & { node: NodeSpec; pods: number };

const PROBES = 40;
const FULL_AFTER_MISSES = 25;
const MOST_PODS = 100;

function emptyRoom(node: NodeSpec): Room {
  const daemons = (resource: keyof Size) => DAEMONS.reduce((total, daemon) => total + (daemon[resource] ?? 0), 0);
  const { cpu, memory, gpus = 0 } = node.machine;
  const [milliCpu, memoryMib] = [cpu * 1000 - daemons('milliCpu'), memory * 1024 - daemons('memoryMib')];
  return { node, milliCpu, memoryMib, gpus, pods: MOST_PODS };
}

/** Makes a group's nodes, and adds apps until `share` of their CPU is asked for or nothing more fits. */
export function fill(group: Group, share: number, random: Random): { nodes: NodeSpec[]; apps: AppSpec[] } {
  const { pool } = group;
  const nodes = Array.from({ length: group.count }, (_, index): NodeSpec => {
    const zone = ZONES[index % ZONES.length]!;
    return { name: `${pool.name}-${index}`, pool, machine: random.pick(group.machines), zone, ...group.node?.() };
  });
  const rooms = nodes.map(emptyRoom);
  const zones = ZONES.map((zone) => rooms.filter(({ node }) => node.zone === zone)).filter(({ length }) => length);

  function place({ count, rule, milliCpu, memoryMib, gpus = 0 }: Wish): NodeSpec[] {
    const replicas: NodeSpec[] = [];
    const firstZone = Math.floor(random.between(0, zones.length));
    const fits = (room: Room) =>
      room.milliCpu >= milliCpu &&
      room.memoryMib >= memoryMib &&
      room.gpus >= gpus &&
      room.pods > 0 &&
      !(rule === 'one-per-node' && replicas.includes(room.node));
    while (replicas.length < count) {
      // Taking zones in turn keeps the spread valid however many replicas are later cut from the end.
      const choice = rule === 'zone-spread' ? zones[(firstZone + replicas.length) % zones.length]! : rooms;
      let room: Room | undefined;
      for (let probe = 0; probe < PROBES && !room; probe++) room = [random.pick(choice)].find(fits);
      if (!room) break;
      room.milliCpu -= milliCpu;
      room.memoryMib -= memoryMib;
      room.gpus -= gpus;
      room.pods--;
      replicas.push(room.node);
    }
    return replicas;
  }

  const apps: AppSpec[] = [];
  let wanted = share * rooms.reduce((total, room) => total + room.milliCpu, 0);
  for (let misses = 0; wanted > 0 && misses < FULL_AFTER_MISSES;) {
    const wish = group.wish();
    const replicas = place(wish);
    misses = replicas.length > 0 ? 0 : misses + 1;
    wanted -= replicas.length * wish.milliCpu;
    if (replicas.length > 0) apps.push({ ...wish, name: `${pool.name}-app-${apps.length}`, replicas });
  }
  return { nodes, apps };
}
