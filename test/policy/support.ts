import { ONLY } from '../../protocol/cluster/state.ts';
import { Config, policyOf } from '../../protocol/config.ts';
import { CATALOG } from '../planner/support.ts';
import { NOW, stateOf } from '../support/objects.ts';
import { asking } from '../support/workers.ts';

export const [MINUTE, HOUR] = [60_000, 3_600_000];
export const inMinutes = (minutes) => new Date(NOW + minutes * MINUTE).toISOString().replace('.000', '');

export const policyFor = (file, cluster?) => policyOf(Config.parse({ version: 1, ...file }), cluster);

/** Questions to the workers about a cluster under a configuration. `history` is what ebb remembers. */
export function governed(objects, file, { history, cluster, catalog = CATALOG, ...options } = {}) {
  const state = stateOf(objects, catalog);
  state.apply({ table: 'policy', key: ONLY, fact: policyFor(file, cluster) });
  if (history)
    state.apply({ table: 'memory', key: ONLY, fact: { ...state.memory, history: { ...state.history, ...history } } });
  return asking(state, options);
}
