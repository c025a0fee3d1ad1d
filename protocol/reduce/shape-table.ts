import { hash } from 'node:crypto';
import type { PodShape } from '../cluster/scheduling.ts';
import { Memo } from '../memo.ts';
import { isSame } from '../same.ts';
import { shapeOf, type ShapeSource } from './shape.ts';

const RECENT_SOURCES_PER_CONTROLLER = 3;

/** Gives equal shapes as one object. A shape is forgotten once nothing else holds it. */
export class ShapeTable {
  // The pods of one controller mostly have equal sources, so only the first is worked out.
  readonly #recent: Memo<string, { source: ShapeSource; shape: PodShape }[]>;
  readonly #byContent = new Map<string, WeakRef<PodShape>>();
  readonly #collected = new FinalizationRegistry<string>((content) => {
    if (!this.#byContent.get(content)?.deref()) this.#byContent.delete(content);
  });

  constructor(recentControllers = 20_000) {
    this.#recent = new Memo(recentControllers);
  }

  get size(): number {
    return this.#byContent.size;
  }

  shapeOf(source: ShapeSource): PodShape {
    const siblings = this.#recent.get(source.owner?.uid ?? source.namespace, () => []);
    const sibling = siblings.find((each) => isSame(each.source, source));
    if (sibling) return sibling.shape;
    const shape = this.#intern(shapeOf(source));
    if (siblings.unshift({ source, shape }) > RECENT_SOURCES_PER_CONTROLLER) siblings.pop();
    return shape;
  }

  #intern(shape: PodShape): PodShape {
    const content = hash('sha256', JSON.stringify(shape), 'base64');
    const known = this.#byContent.get(content)?.deref();
    if (known) return known;
    this.#byContent.set(content, new WeakRef(shape));
    this.#collected.register(shape, content);
    return shape;
  }
}
