// Where memory is plentiful, V8 and glibc take several times what a role holds. These keep them near it.
import type { Role } from '../../protocol/events.ts';

/** The selectors' threads each have a young generation of their own. */
const YOUNG_MIB: Record<Role, number> = { ingest: 16, selectors: 8, executor: 4, monitor: 2 };

export const v8FlagsOf = (role: Role) => [
  '--heap-growing-percent=20',
  `--max-semi-space-size=${YOUNG_MIB[role]}`,
  // As many helper threads as there are spare cores: more only wait for each other.
  ...(role === 'selectors' ? [] : ['--v8-pool-size=0']),
];

/** Otherwise glibc keeps for good whatever the largest pages of a list once took. */
export const LEAN_MALLOC = { MALLOC_ARENA_MAX: '2', MALLOC_MMAP_THRESHOLD_: '262144' };
