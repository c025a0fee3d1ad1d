import type { Budget, PoolFact } from '../cluster/facts.ts';
import { GROUP_PREFIX } from '../names.ts';

/** A group of plain nodes is a pool that cannot launch. To be in the configuration is to be adopted. */
export const groupPool = (name: string, budgets: Budget[], giveBackAfterMs: number): PoolFact => ({
  api: 'plain',
  name: GROUP_PREFIX + name,
  uid: GROUP_PREFIX + name,
  adopted: true,
  fenced: true,
  usable: false,
  static: false,
  weight: 0,
  limits: {},
  budgets,
  onlyWhenEmpty: false,
  consolidateAfterMs: 0,
  giveBackAfterMs,
  reportsOnClaims: false,
  template: { hashes: [], settings: {} },
  labels: {},
  taints: [],
  requirements: [],
});
