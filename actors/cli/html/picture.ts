// The nodes now and after. Each is a tile as wide as it is dear, filled as far as its pods ask.
import { grouped, plural } from '../../files/words.ts';
import { requestedShare, type PlannedNode, type When } from '../report/nodes.ts';
import type { PlanReport } from '../report/plan.ts';
import { aMonth, perMonth, sum } from '../report/words.ts';
import { html, type Markup } from './markup.ts';
import type { Fate, Story } from './page/story.ts';

export const FATES: Record<Fate, string> = { held: 'Held', stays: 'Stays', new: 'New', goes: 'Goes' };
const ORDER = Object.keys(FATES);
/** Tiles carry their names where there are few, and they take up this share of a row. */
const [MOST_NAMED, LEAST_NAMED_WIDTH] = [24, 0.12];

type Tile = { index: number; node: PlannedNode; fate: Fate; size: number };

export function picture({ nodes, cost, prices }: PlanReport, stories: Story[]): Markup {
  const priced = nodes.every(({ monthlyCost }) => monthlyCost !== null);
  const tiles = nodes
    .map((node, index): Tile => {
      return { index, node, fate: stories[index]!.fate, size: priced ? node.monthlyCost! : node.allocatable.cpu };
    })
    .sort((a, b) => ORDER.indexOf(a.fate) - ORDER.indexOf(b.fate) || b.size - a.size);
  const sides = { before: tiles.filter(({ node }) => node.before), after: tiles.filter(({ node }) => node.after) };
  const count = Math.max(sides.before.length, sides.after.length);
  const rows = Math.max(1, Math.floor(Math.sqrt(count) / 1.5));
  // One scale for both sides, so that the room left over is what is saved.
  const total = Math.max(...Object.values(sides).map((side) => sum(side.map(({ size }) => size))));
  const rowSize = tiles.reduce((most, { size }) => Math.max(most, size), (1.02 * total) / rows) || 1;

  const tile = ({ index, node, fate, size }: Tile, when: When) => {
    const full = Math.max(requestedShare([node], when, 'cpu') ?? 0, requestedShare([node], when, 'memory') ?? 0);
    const style = `width:${((100 * size) / rowSize).toFixed(2)}%;--full:${Math.round(100 * Math.min(1, full))}%`;
    const label = count <= MOST_NAMED && size / rowSize >= LEAST_NAMED_WIDTH && html`<span>${node.name}</span>`;
    return html`<i class="${fate}" data-node="${index}" style="${style}">${label}</i>`;
  };
  const side = (when: When, title: string) => {
    const label = `${plural(sides[when].length, 'node')}, ${aMonth(perMonth(cost[when]), prices)}`;
    return html`<figure>
      <figcaption><b>${title}</b> ${label}</figcaption>
      <div class="tiles" role="img" aria-label="${title}: ${label}">${sides[when].map((one) => tile(one, when))}</div>
    </figure>`;
  };
  const key = Object.entries(FATES).map(([fate, title]) => {
    const those = tiles.filter((one) => one.fate === fate).length;
    return those > 0 && html`<li><span class="fate ${fate}">${title}</span> ${grouped(those)}</li>`;
  });
  const height = Math.max(7, Math.min(96, Math.round(330 / rows)));
  return html`<section>
    <h2>Nodes, now and after</h2>
    <p class="note">
      Each tile is a node. Its width is its ${priced ? 'cost' : 'CPU'}, and it is filled as far as pods ask for its CPU
      or memory, whichever is fuller. A node is held when something that you can change keeps it.
    </p>
    <div class="card" id="picture" style="--height:${height}px;--gap:${height < 16 ? 0.5 : 1}px">
      <div class="halves">${side('before', 'Now')} ${side('after', 'After')}</div>
      <ul class="key">
        ${key}
      </ul>
    </div>
  </section>`;
}
