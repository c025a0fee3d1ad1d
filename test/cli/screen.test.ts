import assert from 'node:assert/strict';
import { stripVTControlCharacters } from 'node:util';
import { test } from 'uvu';
import { renderPlan } from '../../actors/cli/report/plan-text.ts';
import { render, verbatim } from '../../actors/cli/report/screen.ts';
import { LARGE_PLAN } from './large-plan.ts';

const drawn = (screen) => renderPlan(LARGE_PLAN, screen, { detail: false, agedDump: false });

for (const [columns, rows] of [
  [80, 24],
  [100, 32],
  [50, 50],
]) {
  test(`a plan of 5,000 nodes fits ${columns} by ${rows}, with the dearest blocker first`, () => {
    const text = drawn({ colour: false, columns, rows });
    const lines = text.trimEnd().split('\n');
    assert.ok(lines.length < rows && lines.every((line) => line.length <= columns), text);
    assert.match(text, /nodes held\n.*nodes +taints\n/);
    assert.match(text, /2,500 pods of expired nodes will have nowhere/);
  });
}

test('a taller window names more blockers', () => {
  assert.match(drawn({ colour: false, columns: 100, rows: 60 }), /nodes +taints\n[^]*nodes +PodDisruptionBudget\n/);
});

test('a narrow window folds prose between words, but not a command to copy', () => {
  const lines = [['  one two three'], [verbatim('kubectl get pods')]];
  assert.equal(render([lines], { colour: false, columns: 10 }), '  one two\n  three\nkubectl get pods\n');
});

test('colour changes nothing but the colour', () => {
  const [plain, coloured] = [false, true].map((colour) => drawn({ colour, columns: 100 }));
  assert.notEqual(coloured, plain);
  assert.equal(stripVTControlCharacters(coloured).replace(/ +$/gm, ''), plain);
});

test.run();
