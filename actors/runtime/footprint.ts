// Where memory is plentiful, V8 and glibc take several times what a role holds. These keep them near it.
import { setFlagsFromString } from 'node:v8';
import type { Role } from '../../protocol/events.ts';

/** The selectors' threads each have a young generation of their own. */
const YOUNG_MIB: Record<Role, number> = { ingest: 16, selectors: 8, executor: 4, monitor: 2 };

/** A process with more clusters than this gives up a little speed for memory. */
export const CROWD = 10;

const heapGrowthFor = (clusters: number) => `--heap-growing-percent=${clusters > CROWD ? 8 : 20}`;

/** V8 reads this flag afresh after each full collection. */
export const fitHeapTo = (clusters: number) => setFlagsFromString(heapGrowthFor(clusters));

export const v8FlagsOf = (role: Role) => [
  heapGrowthFor(1),
  `--max-semi-space-size=${YOUNG_MIB[role]}`,
  // As many helper threads as there are spare cores: more only wait for each other.
  ...(role === 'selectors' ? [] : ['--v8-pool-size=0']),
];

/** Otherwise glibc keeps for good whatever the largest pages of a list once took. */
export const LEAN_MALLOC = { MALLOC_ARENA_MAX: '2', MALLOC_MMAP_THRESHOLD_: '262144' };
