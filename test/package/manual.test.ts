// The manual against the repository: its table of pages, its links, and the commands that it shows.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import { acting } from '../../actors/cli/usage/acting.ts';
import { createProgram } from '../../actors/cli/usage/program.ts';
import { reading } from '../../actors/cli/usage/reading.ts';
import { setup } from '../../actors/cli/usage/setup.ts';
import { watching } from '../../actors/cli/usage/watching.ts';

const ROOT = new URL('../../', import.meta.url);
const DOCS = readdirSync(new URL('docs', ROOT)).map((name) => `docs/${name}`);
const read = (path) => readFileSync(new URL(path, ROOT), 'utf8');

/** What `isSound` rejects among the matches on every page. */
const faults = (pattern, isSound) =>
  ['README.md', 'CONTRIBUTING.md', ...DOCS].flatMap((page) =>
    [...read(page).matchAll(pattern)].filter((match) => !isSound(match, page)).map(([text]) => `${page}: ${text}`),
  );

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

test("the README's table has every page", () => {
  const [, table] = read('README.md').split('## Manual');
  const missing = DOCS.filter((page) => !table.includes(`](${page})`));
  assert.deepEqual(missing, []);
});

test('every link leads to a file, and to a heading in it', () => {
  const broken = faults(/]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g, ([, path, anchor], page) => {
    const file = new URL(path, new URL(page, ROOT));
    if (!existsSync(file)) return false;
    return !anchor || [...read(file).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor);
  });
  assert.deepEqual(broken, []);
});

test('every command that is shown has the flags that it is given', () => {
  const { commands } = createProgram('ebb', { reading, acting, watching, setup });
  const unknown = faults(/\bebb (\w+)((?: +[^\s`#|&>]+)+)/g, ([, name, words]) => {
    const flags = commands.find((one) => one.name() === name)?.options.flatMap(({ short, long }) => [short, long]);
    return !flags || (words.match(/(?<= )--?[a-z][a-z-]*/g) ?? []).every((flag) => flags.includes(flag));
  });
  assert.deepEqual(unknown, []);
});

test('every npm script that is shown exists', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const unknown = faults(/npm run ([a-z][\w:]*)/g, ([, name]) => name in scripts);
  assert.deepEqual(unknown, []);
});

test.run();
