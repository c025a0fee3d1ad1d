import { PodIndex } from '../../actors/executor/pod-index.ts';
import { Unseen } from '../../actors/executor/unseen.ts';
import { View } from '../../actors/executor/view.ts';
import { EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { RECORD } from '../../protocol/names.ts';
import { NOW } from '../support/objects.ts';

export const SEEDED = { seed: 20260108, numRuns: 300 };
export const MINUTE = 60_000;

export function viewOf(state, { now = NOW, memory = EMPTY_MEMORY } = {}) {
  const unseen = new Unseen({ now: () => now }, undefined, undefined, () => undefined);
  return new View({
    state,
    pods: new PodIndex(state),
    unseen,
    memory,
    pauses: state.pauses,
    discarding: new Set(),
    now,
  });
}

export const launch = (name, fields = {}) => ({
  name,
  pool: 'default',
  instanceType: 'medium',
  alternatives: [],
  zone: 'zone-a',
  capacityType: 'on-demand',
  price: 200_000,
  labels: {},
  requests: { cpu: 1000 },
  ...fields,
});

export const command = (names, fields = {}) => ({
  reason: 'underutilized',
  remove: names.map((name) => ({ name, uid: `uid-node-${name}` })),
  launch: [],
  moves: [],
  unplaced: [],
  ...fields,
});

export const proposal = (from, commands, { revision = 1, marks = [] } = {}) => ({
  from,
  basedOn: { epoch: 'epoch', revision },
  commands,
  marks,
  eligible: commands.length,
  kept: [],
});

export const record = (fields = {}) => ({
  version: 1,
  id: 'id',
  reason: 'drifted',
  phase: 'waiting',
  since: NOW,
  launch: [],
  ...fields,
});

/** Options for `machine`. */
export const recorded = (fields) => ({ annotations: { [RECORD]: JSON.stringify(record(fields)) } });
