import type { PodShape } from '../cluster/scheduling.ts';
import { Memo } from '../memo.ts';
import { shapeOf, type ShapeSource } from './shape.ts';

const RECENT_SOURCES = 10_000;

/** Gives equal shapes as one object. A shape is forgotten once nothing else holds it. */
export class ShapeTable {
  // The pods of one controller mostly have equal sources, so only the first is worked out.
  readonly #bySource = new Memo<string, PodShape>(RECENT_SOURCES);
  readonly #byContent = new Map<string, WeakRef<PodShape>>();
  readonly #collected = new FinalizationRegistry<string>((content) => {
    if (!this.#byContent.get(content)?.deref()) this.#byContent.delete(content);
  });

  get size(): number {
    return this.#byContent.size;
  }

  shapeOf(source: ShapeSource): PodShape {
    return this.#bySource.get(JSON.stringify(source), () => this.#intern(shapeOf(source)));
  }

  #intern(shape: PodShape): PodShape {
    const content = JSON.stringify(shape);
    const known = this.#byContent.get(content)?.deref();
    if (known) return known;
    this.#byContent.set(content, new WeakRef(shape));
    this.#collected.register(shape, content);
    return shape;
  }
}
