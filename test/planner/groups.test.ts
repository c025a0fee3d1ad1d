import assert from 'node:assert/strict';
import { test } from 'uvu';
import { ONLY } from '../../protocol/cluster/state.ts';
import { Config, policyOf } from '../../protocol/config.ts';
import { machine, node, pool, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { CATALOG, LARGE } from './support.ts';

const group = (name, settings = {}) => ({ name, selector: { matchLabels: { group: name } }, ...settings });
const member = (name, of, options = {}) => node(name, { labels: { group: of }, ...options });

function ask(objects, groups, mode = 'live') {
  const state = stateOf(objects, CATALOG);
  state.apply({ table: 'policy', key: ONLY, fact: policyOf(Config.parse({ version: 1, groups })) });
  return asking(state, { mode });
}
const removed = ({ waves }) => waves.map((wave) => wave.flatMap(({ remove }) => remove.map(({ name }) => name)).sort());

test("each group goes at its own pace, and neither other plain nodes nor Karpenter's are in it", async () => {
  const objects = [
    ['a1', 'a2', 'b1', 'b2'].map((name) => member(name, name[0])),
    [node('outside'), machine('unclaimed', { labels: { group: 'a' } })[1]],
  ];
  for (const mode of ['live', 'preview']) {
    const plan = await ask(objects, [group('a'), group('b', { budgets: [{ nodes: 2 }] })], mode).plan();
    assert.deepEqual(removed(plan), [['a1', 'b1', 'b2'], ['a2']]);
  }
});

test('no node is launched to replace a plain one, which may never go', async () => {
  const objects = [pool(), member('big', 'a', LARGE), workload('web', ['big'])];
  assert.deepEqual(removed(await ask(objects, [group('a')]).plan()), []);
});

test('a group must choose its nodes and have a name of its own', () => {
  const expressions = (...matchExpressions) => [{ name: 'a', selector: { matchExpressions } }];
  const problemWith = (groups) => Config.safeParse({ version: 1, groups }).error.issues[0].message;
  assert.match(problemWith([{ name: 'a' }]), /would take every node/);
  assert.match(problemWith(expressions({ key: 'a', operator: 'NotIn' })), /must have values/);
  assert.match(problemWith([group('a'), group('a')]), /name of their own/);
  assert.match(problemWith([group('a', { giveBackAfter: '1d' })]), /must be a duration/);
  assert.match(problemWith([group('a', { budgets: [{ nodes: 'all' }] })]), /count or a percentage/);
});

test.run();
