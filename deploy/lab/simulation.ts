import type { InstanceType } from '../../protocol/cluster/prices.ts';
import type { Labels } from '../../protocol/cluster/scheduling.ts';
import type { Mirror } from './mirror.ts';
import { keyOf, type KubeObject, type NodeClaim, type Pod } from './objects.ts';
import { Reconciler } from './reconciler.ts';
import type { World } from './world.ts';

/** One value for every object, or a function that gives each its own. */
export type Setting<Of, Value> = Value | ((object: Of) => Value);

export const settingFor = <Of, Value extends number | boolean>(setting: Setting<Of, Value>, object: Of) =>
  typeof setting === 'function' ? setting(object) : setting;

/** How the simulated machines behave. A time of `Infinity` means never. */
export type Settings = {
  podStartMs: Setting<Pod, number>;
  podStopMs: Setting<Pod, number>;
  /** From a claim's launch until its node appears. */
  bootMs: Setting<NodeClaim, number>;
  /** From a drained node until its machine is gone. */
  shutdownMs: Setting<NodeClaim, number>;
  /** Is asked about each offering, by the labels that its node would have. */
  soldOut: Setting<Labels, boolean>;
  /** The node registers, and stays `Ready=False`. */
  neverReady: Setting<NodeClaim, boolean>;
  /** How long a pod is unschedulable before a node is launched for it. */
  provisionAfterMs: number;
};

export const DEFAULT_SETTINGS: Settings = {
  podStartMs: 200,
  podStopMs: 100,
  bootMs: 1000,
  shutdownMs: 0,
  soldOut: false,
  neverReady: false,
  provisionAfterMs: 2000,
};

/** What the simulated kubelets and provider share: settings, timers, and one switch that pauses them all. */
export class Simulation {
  readonly world: World;
  settings = DEFAULT_SETTINGS;
  types: InstanceType[] = [];
  /** The first error that no retry will mend. */
  error: unknown;
  readonly #controllers: { reconciler: Reconciler; keys: () => string[] }[] = [];
  readonly #since = new Map<string, Map<string, number>>();

  constructor(world: World) {
    this.world = world;
  }

  /** Calls `step` with an object whenever it changes, and again after the time that `step` returns. */
  control<T extends KubeObject>(mirror: Mirror<T>, step: (object: T) => Promise<number | void>): Reconciler {
    const reconcile = async (key: string) => {
      const object = mirror.get(key);
      return object && step(object);
    };
    const reconciler = new Reconciler(reconcile, (error) => (this.error ??= error));
    mirror.listen(({ type, object }) => {
      if (type === 'DELETED') this.#since.delete(object.metadata.uid!);
      reconciler.touch(keyOf(object));
    });
    this.#controllers.push({ reconciler, keys: mirror.keys });
    return reconciler;
  }

  /** What is left of a wait that began when this was first asked. The API's own times are whole seconds. */
  remainingMs({ metadata }: KubeObject, wait: string, lengthMs: number): number {
    const began = this.#since.get(metadata.uid!) ?? new Map<string, number>();
    this.#since.set(metadata.uid!, began.set(wait, began.get(wait) ?? Date.now()));
    return Math.max(0, began.get(wait)! + lengthMs - Date.now());
  }

  resume(): void {
    for (const { reconciler, keys } of this.#controllers) reconciler.resume(keys());
  }

  async pause(): Promise<void> {
    await Promise.all(this.#controllers.map(({ reconciler }) => reconciler.pause()));
  }
}
