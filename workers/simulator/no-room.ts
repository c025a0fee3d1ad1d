import type { PodClass } from './model.ts';

/** A controller whose every pod differs gains nothing from the cache, so it may not fill it. */
export const SHAPES_PER_CONTROLLER = 10;

/** The classes that found no room, each with the version of the cluster in which that was so. */
export class NoRoom {
  readonly #byController = new Map<string, Map<PodClass, number>>();
  readonly #overflowing = new Set<string>();

  /** Their UIDs. */
  get overflowingControllers(): string[] {
    return [...this.#overflowing];
  }

  has(cls: PodClass, version: number): boolean {
    return this.#byController.get(cls.shape.owner?.uid ?? '')?.get(cls) === version;
  }

  add(cls: PodClass, version: number): void {
    const controller = cls.shape.owner?.uid;
    if (controller === undefined) return;
    const failed = this.#byController.get(controller) ?? new Map<PodClass, number>();
    this.#byController.set(controller, failed);
    if (failed.size < SHAPES_PER_CONTROLLER || failed.has(cls)) failed.set(cls, version);
    else this.#overflowing.add(controller);
  }
}
