// What each Piscina thread runs.
import { admit } from './checks/admit.ts';
import { closing } from './checks/closing.ts';
import { due, replace } from './checks/due.ts';
import { evict } from './checks/evict.ts';
import { explain } from './checks/explain.ts';
import { misplaced } from './checks/misplaced.ts';
import { start } from './checks/start.ts';
import { plan, propose, tryStrategies } from './planner/tasks.ts';
import { Hints, type Chooser } from './simulator/hints.ts';
import { SnapshotReader } from './snapshot-log.ts';
import type { Request, Tasks } from './tasks.ts';
import type { Footing } from './world/footing.ts';
import { World } from './world/world.ts';

type Handler<Name extends keyof Tasks> = (
  world: World,
  input: Tasks[Name]['input'],
  hinted: Chooser,
  hints: Hints,
) => Tasks[Name]['output'];
const HANDLERS: { [Name in keyof Tasks]: Handler<Name> } = {
  admit,
  closing,
  due,
  evict,
  explain,
  misplaced,
  overflowing: ({ scheduler }) => scheduler.noRoom.overflowingControllers,
  plan,
  propose,
  replace,
  start,
  tryStrategies,
};

/** A pass over every selector or draining node takes well under this. */
const HINT_GENERATION_MS = 30_000;

/** A loaded cluster is many times the size of its snapshot, so those that were asked about longest ago are dropped. */
const MOST_CLUSTERS = 2;

type Kept = { reader: SnapshotReader; hints: Hints; rotatedAt: number; footing?: Footing };

/** A thread's state, and the function that runs tasks on it. */
export function createWorker() {
  const clusters = new Map<string, Kept>();
  /** A search asks about one world many times in a row. */
  let last: { key: string; world: World } | undefined;

  return function run<Name extends keyof Tasks>({
    task,
    snapshot,
    situation,
    input,
  }: Request<Name>): Tasks[Name]['output'] {
    const kept: Kept = clusters.get(snapshot.cluster) ?? {
      reader: new SnapshotReader(),
      hints: new Hints(),
      rotatedAt: situation.now,
    };
    clusters.delete(snapshot.cluster);
    clusters.set(snapshot.cluster, kept);
    if (clusters.size > MOST_CLUSTERS) clusters.delete(clusters.keys().next().value!);
    const { reader, hints } = kept;
    if (situation.now - kept.rotatedAt > HINT_GENERATION_MS) {
      hints.rotate();
      kept.rotatedAt = situation.now;
    }
    const key = JSON.stringify([snapshot.log, snapshot.length, situation]);
    if (last?.key !== key) {
      last = undefined;
      reader.follow(snapshot);
      const { footing } = kept;
      // If loading fails, the next task must not find it half changed.
      delete kept.footing;
      last = { key, world: new World(reader.state, situation, footing) };
      kept.footing = last.world.footing;
    }
    const { world } = last;
    const hinted = hints.chooser(world.scheduler, (name) => world.named(name)?.sim);
    return world.cluster.tentatively(() => HANDLERS[task](world, input, hinted, hints));
  };
}

export default createWorker();
