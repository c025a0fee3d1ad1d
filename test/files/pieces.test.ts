// However a file is chunked and cut, its pieces add up to what one parse of the whole would give.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { dump as yaml } from 'js-yaml';
import { test } from 'uvu';
import { jsonSyntax } from '../../actors/files/json-syntax.ts';
import { withoutLogs } from '../../actors/files/logs.ts';
import { piecesOf } from '../../actors/files/pieces.ts';
import { yamlSyntax } from '../../actors/files/yaml-syntax.ts';
import { BadInput } from '../../protocol/errors.ts';

const RUNS = { seed: 4, numRuns: 400 };

const tricky = fc.constantFrom('"', '\\', '},{"a"', ']}', '"items":[', '\n- a', '\n---\n', '\nitems:\n', '#', 'é', ' ');
const text = fc.array(tricky, { maxLength: 4 }).map((parts) => parts.join(''));
const key = fc.constantFrom('a', 'b', 'items');
const object = (value) => fc.dictionary(key, value, { noNullPrototype: true });
const { item } = fc.letrec((tie) => ({
  item: object(fc.oneof({ maxDepth: 3 }, text, fc.nat(), fc.array(tie('item'), { maxLength: 3 }))),
}));
const items = fc.array(item, { maxLength: 12 });
const document = fc.oneof(
  items,
  fc.record({ before: text, items, after: items }, { noNullPrototype: true }),
  fc.record({ name: text }, { noNullPrototype: true }),
);
const documents = fc.array(document, { minLength: 1, maxLength: 3 });
const size = fc.integer({ min: 1, max: 120 });

async function* chunked(whole, length) {
  for (let at = 0; at < whole.length; at += length) yield whole.slice(at, at + length);
}

async function rejoined(whole, syntax, length) {
  const read = [];
  let open = false;
  for await (const { value, continues } of piecesOf('file', chunked(whole, length), {
    ...syntax,
    pieceLength: length,
  })) {
    const join = (earlier, later) => [...earlier, ...later].filter((one) => one !== null);
    const earlier = open && read.pop();
    if (!open) read.push(value);
    else
      read.push(
        Array.isArray(value) ? join(earlier, value) : { ...earlier, ...value, items: join(earlier.items, value.items) },
      );
    open = continues;
  }
  return read;
}

test('JSON pieces add up to the whole', () =>
  fc.assert(
    fc.asyncProperty(documents, size, fc.constantFrom(0, 2), async (values, length, indent) => {
      const whole = values.map((value) => JSON.stringify(value, null, indent)).join('\n');
      assert.deepEqual(await rejoined(whole, jsonSyntax, length), values);
    }),
    RUNS,
  ));

test('YAML pieces add up to the whole', () =>
  fc.assert(
    fc.asyncProperty(
      documents,
      size,
      fc.boolean(),
      fc.constantFrom('\n', '\r\n'),
      async (values, length, seqNoIndent, end) => {
        const whole = values.map((value) => yaml(value, { seqNoIndent, noRefs: true })).join('---\n');
        assert.deepEqual(await rejoined(whole.replaceAll('\n', end), yamlSyntax, length), values);
      },
    ),
    RUNS,
  ));

test('a long list is cut, not held whole', async () => {
  const long = { items: Array.from({ length: 100 }, (_, index) => ({ index })) };
  for (const [syntax, whole] of [
    [jsonSyntax, JSON.stringify(long)],
    [yamlSyntax, yaml(long)],
    [yamlSyntax, yaml(long.items)],
  ]) {
    for await (const { value } of piecesOf('file', chunked(whole, 50), { ...syntax, pieceLength: 50 })) {
      assert.ok((value.items ?? value).length < 20);
    }
  }
});

test('JSON that stops anywhere short of its end is refused as cut short', () =>
  fc.assert(
    fc.asyncProperty(document, size, fc.nat(), (value, length, at) => {
      const whole = JSON.stringify(value);
      const cut = whole.slice(0, 1 + (at % (whole.length - 1)));
      return assert.rejects(
        rejoined(cut, jsonSyntax, length),
        (error) => error instanceof BadInput && /cut short/.test(error.message),
      );
    }),
    RUNS,
  ));

test('logs go and their lines stay, wherever the chunks end', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(text, text)), size, async (parts, length) => {
      const log = (inside) => `==== START logs for c ====\n${inside}==== END logs for c ====\n`;
      const whole = parts.map(([outside, inside]) => `${outside}\n${log(inside)}`).join('');
      let left = '';
      for await (const chunk of withoutLogs('file', chunked(whole, length))) left += chunk;
      assert.equal(left, parts.map(([outside, inside]) => `${outside}\n${log(inside).replace(/[^\n]/g, '')}`).join(''));
    }),
    RUNS,
  ));

test.run();
