import { DO_NOT_DISRUPT, DRAIN_TAINT, MARK_TAINT, RECORD } from '../../protocol/names.ts';
import { compareText } from '../../protocol/selectors.ts';
import { instanceType, NOW, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';

/** $0.05 a core. `machine` is a medium unless told otherwise. */
export const CATALOG = [
  instanceType('small', { cpu: 2 }),
  instanceType('medium', { cpu: 4 }),
  instanceType('large', { cpu: 8 }),
];
export const LARGE = { type: 'large', cpu: 8, memory: 32 };

/** A pod that keeps its node. */
export const anchor = (node, cpu = '100m') =>
  workload(`anchor-${node}`, [node], { cpu, annotations: { [DO_NOT_DISRUPT]: 'true' } });

export const MARKED = { taints: [{ key: MARK_TAINT, effect: 'PreferNoSchedule' }] };

/** The options of a `machine` that is in a command. */
export const inCommand = (phase, record = {}) => ({
  annotations: {
    [RECORD]: JSON.stringify({
      version: 1,
      id: 'c1',
      reason: 'underutilized',
      phase,
      since: NOW,
      launch: [],
      ...record,
    }),
  },
  taints: [...MARKED.taints, ...(phase === 'waiting' ? [] : [{ key: DRAIN_TAINT, effect: 'NoSchedule' }])],
});

export const launch = (instanceType, fields = {}) => ({
  name: 'new-1',
  pool: 'default',
  instanceType,
  alternatives: [],
  zone: 'zone-a',
  capacityType: 'on-demand',
  price: 0,
  labels: {},
  requests: {},
  ...fields,
});

export async function planned(objects, catalog = CATALOG, options = {}) {
  const plan = await asking(stateOf(objects, catalog.length > 0 ? catalog : undefined), options).plan();
  const commands = plan.waves.flat();
  const launches = commands.flatMap((command) => command.launch);
  return {
    ...plan,
    commands,
    launches,
    removed: commands.flatMap(({ remove }) => remove.map(({ name }) => name)),
    launched: launches.map((one) => one.instanceType).sort(compareText),
    why: (node) => plan.kept.find((kept) => kept.node === node),
  };
}
