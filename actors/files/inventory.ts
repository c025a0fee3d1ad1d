// The objects of a dump, reduced as they are read, each counted once.
import { ClusterState, type Change } from '../../protocol/cluster/state.ts';
import { BadInput } from '../../protocol/errors.ts';
import { KIND_NAMES, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { compareText } from '../../protocol/selectors.ts';
import { unlessDamagedMemory } from './damaged-memory.ts';
import type { Fields } from './identify.ts';
import { LIMITS } from './limits.ts';

type Copy = { change: Change; createdAt: unknown; version: number };

const timeOf = ({ createdAt }: Copy) => (typeof createdAt === 'string' && Date.parse(createdAt)) || 0;

/** Falls back on the content, so that the order of the files never decides. */
const compareAge = (a: Copy, b: Copy) =>
  timeOf(a) - timeOf(b) || a.version - b.version || compareText(JSON.stringify(a.change), JSON.stringify(b.change));

export class Inventory {
  /** The kinds for which an empty list shows that there are none. */
  readonly emptyKinds = new Set<KindName>();
  /** The namespaces in each list of pods, which show how the pods were collected. */
  readonly podLists: Set<string>[] = [];
  /** How many objects of each kind `ebb dump` says that it wrote. */
  promised: Record<string, number> | undefined;

  readonly #reducer = new Reducer();
  readonly #copies = new Map(KIND_NAMES.map((kind) => [kind, new Map<string, Copy>()]));
  readonly #onObject: (() => void) | undefined;
  #objects = 0;

  constructor(onObject?: () => void) {
    this.#onObject = onObject;
  }

  add(kind: KindName, object: Fields): void {
    this.#onObject?.();
    const change = unlessDamagedMemory(kind, () => this.#reducer.reduce(kind, object));
    if (!change) return;
    const { creationTimestamp, resourceVersion } = object.metadata as Fields;
    const copy = { change, createdAt: creationTimestamp, version: Number(resourceVersion) || 0 };
    const copies = this.#copies.get(kind)!;
    const earlier = copies.get(change.key);
    if (!earlier || compareAge(copy, earlier) > 0) copies.set(change.key, copy);
    if (!earlier && ++this.#objects > LIMITS.objects) {
      throw new BadInput(`it takes the dump past the limit of ${LIMITS.objects.toLocaleString('en-US')} objects`);
    }
  }

  /** Finished pods count, though the state leaves them out. */
  count(kind: KindName): number {
    return this.#copies.get(kind)!.size;
  }

  toState(): ClusterState {
    return orderedState(
      [...this.#copies.values()].flatMap((copies) => Array.from(copies.values(), ({ change }) => change)),
    );
  }
}

/** In order of key, so that the order in which objects were read cannot change a plan. */
export function orderedState(changes: Change[]): ClusterState {
  const state = new ClusterState();
  for (const change of changes.toSorted((a, b) => compareText(a.key, b.key))) state.apply(change);
  return state;
}
