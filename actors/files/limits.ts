// What input may hold. Each is far above any real cluster; docs/plan.md states them.
import { GIB, MIB } from '../../protocol/prices/units.ts';

export const LIMITS = {
  /** Of one file, or of all that one archive holds, once unpacked. */
  fileBytes: 16 * GIB,
  /** Of one object. etcd stores none above 1.5 MiB. */
  objectBytes: 32 * MIB,
  catalogBytes: 64 * MIB,
  configBytes: MIB,
  /** Of the kinds that ebb reads. */
  objects: 2_000_000,
  nesting: 200,
  /** How many values the aliases of a YAML document may stand for. */
  aliasedValues: 1_000_000,
  /** A gzipped tar is two. */
  packingLayers: 4,
};

export const describeSize = (bytes: number) => (bytes >= GIB ? `${bytes / GIB} GiB` : `${bytes / MIB} MiB`);
