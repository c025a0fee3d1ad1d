// The page's only script: searches the nodes. It runs in the browser as it is, so its types are in comments.
/** @import { Story } from './story.ts' */

const PAGE_LENGTH = 15;
const ORDER = ['held', 'stays', 'goes', 'new'];

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const query = /** @type {HTMLInputElement} */ (byId('query'));
const filter = /** @type {HTMLSelectElement} */ (byId('filter'));
const [results, more] = [byId('results'), byId('more')];

/** @type {Story[]} */
const stories = JSON.parse(byId('stories').textContent);
const collator = new Intl.Collator('en', { numeric: true });
const entries = stories
  .toSorted((a, b) => ORDER.indexOf(a.fate) - ORDER.indexOf(b.fate) || collator.compare(a.name, b.name))
  .map((story) => {
    const { name, type, cause, why, facts, pods } = story;
    const podNames = pods.map((line) => line.split(' ')[0]);
    return { story, text: [name, type, cause, why, facts[0], ...podNames].join('\n').toLowerCase() };
  });

/** @type {Story[]} */
let found = [];

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function row(/** @type {Story} */ { name, type, cost, fate, cause, why, fix, facts, pods }) {
  const summary = element(
    'summary',
    '',
    element('b', '', name),
    element('span', 'note', [type, cost].filter(Boolean).join(' · ')),
    element('span', `fate ${fate}`, `${fate}: ${cause}`),
    element('span', 'why', why),
  );
  return element(
    'details',
    '',
    summary,
    ...(fix ? [element('p', '', element('b', '', 'Fix: '), fix.replaceAll('`', ''))] : []),
    ...facts.map((fact) => element('p', 'note', fact)),
    element('ul', '', ...pods.map((pod) => element('li', '', pod))),
  );
}

function showMore() {
  const rows = found.slice(results.children.length, results.children.length + PAGE_LENGTH).map(row);
  results.append(...rows);
  more.hidden = results.children.length >= found.length;
  return rows[0];
}

/** Every word must be there. The node of exactly that name comes first, opened. */
function search() {
  const wanted = query.value.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const isNamed = (/** @type {Story | undefined} */ story) => story?.name.toLowerCase() === wanted;
  found = entries
    .filter(({ story }) => ['', story.fate, `cause ${story.cause}`].includes(filter.value))
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .map(({ story }) => story)
    .sort((a, b) => Number(isNamed(b)) - Number(isNamed(a)));
  byId('count').textContent = `${found.length.toLocaleString('en')} of ${stories.length.toLocaleString('en')}`;
  results.replaceChildren();
  showMore()?.toggleAttribute('open', found.length === 1 || isNamed(found[0]));
}

function jumpTo(/** @type {string} */ words, /** @type {string} */ shown) {
  [query.value, filter.value] = [words, shown];
  search();
  query.focus({ preventScroll: true });
  query.closest('section')?.scrollIntoView();
}

function storyAt(/** @type {Event} */ { target }) {
  return stories[Number(/** @type {HTMLElement} */ (target).dataset.node)];
}

for (const button of document.querySelectorAll('button')) {
  const { cause } = button.dataset;
  if (cause === undefined) continue;
  filter.add(new Option(`Held: ${cause}`, `cause ${cause}`));
  button.addEventListener('click', () => jumpTo('', `cause ${cause}`));
}
byId('picture').addEventListener('click', (event) => {
  const story = storyAt(event);
  if (story) jumpTo(story.name, '');
});
byId('picture').addEventListener('mouseover', (event) => {
  const story = storyAt(event);
  const tile = /** @type {HTMLElement} */ (event.target);
  if (story) tile.title = [`${story.name} ${story.type} ${story.cost}`, story.why, ...story.facts].join('\n');
});
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === query) return;
  event.preventDefault();
  jumpTo(query.value, filter.value);
});
more.addEventListener('click', () => showMore()?.querySelector('summary')?.focus());
query.addEventListener('input', search);
filter.addEventListener('change', search);
search();
