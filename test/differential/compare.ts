import assert from 'node:assert/strict';
import { isMisreadable } from '../../workers/simulator/filters/pod-affinity.ts';
import { simulate } from '../simulator/simulate.ts';
import type { Scenario } from './generate.ts';
import type { RealScheduler } from './real-scheduler.ts';

/** Each filter, by how ebb words its refusal. */
export const FILTERS = {
  'CPU or memory': /of (cpu|memory)$/,
  'other resources': /^it needs .* of (?!cpu|memory)/,
  'pod count': /limit of pods/,
  cordon: /cordoned/,
  taint: /does not tolerate/,
  'node selector': /its node selector/,
  'node affinity': /its node affinity/,
  'host port': /host port/,
  'volume zone or affinity': /volume claim .* needs/,
  ReadWriteOncePod: /ReadWriteOncePod/,
  'attach limit': /attach no more/,
  'topology spread': /topology spread/,
  'pod affinity': /its pod affinity/,
  'own anti-affinity': /its anti-affinity/,
  "another pod's anti-affinity": /the anti-affinity of/,
};

export type Difference = { about: 'fit' | 'score'; probe: string; message: string };

export class Tally {
  /** A question is one pod and one node. */
  questions = 0;
  refusals = 0;
  disagreements = 0;
  /** Questions about pods on which releases of the scheduler differ. There ebb may refuse more, but never less. */
  ambiguous = 0;
  ambiguousRefusedByEbbAlone = 0;
  readonly refusalsByFilter = Object.fromEntries(Object.keys(FILTERS).map((filter) => [filter, 0]));
  /** Pods that the real scheduler had more than one node for. */
  choices = 0;
  choicesForeseen = 0;
  /** How many a pick at random would have got right, since ties make some easy. */
  choicesByLuck = 0;
}

/** ebb is asked twice: about the objects as written, and as the API server defaulted and stored them. */
export async function compare(real: RealScheduler, scenario: Scenario, tally = new Tally()): Promise<Difference[]> {
  const { answers, stored } = await real.ask(scenario);
  const [ebb, asWritten] = [simulate(stored, scenario.scoring), simulate(scenario.objects)];
  const differences: Difference[] = [];
  for (const [probe, { feasible, chosen }] of answers) {
    const forecasts = [ebb.feasible(probe), asWritten.feasible(probe)];
    const { shape, running, successor } = ebb.pods.get(probe).cls;
    assert.deepEqual(successor, running, `${probe} is not the size of its template`);
    const ambiguous = [...shape.affinity, ...shape.antiAffinity].some(isMisreadable);
    for (const node of ebb.nodes.keys()) {
      const [fits, refusal] = [feasible.includes(node), ebb.refusal(probe, node)];
      tally[ambiguous ? 'ambiguous' : 'questions']++;
      if (!fits && !ambiguous) tally.refusals++;
      if (refusal) tally.refusalsByFilter[Object.keys(FILTERS).find((filter) => FILTERS[filter].test(refusal.rule))]++;
      if (fits === !refusal && forecasts.every((forecast) => forecast.includes(node) === fits)) continue;
      if (ambiguous && refusal?.code.startsWith('pod-') && fits) {
        tally.ambiguousRefusedByEbbAlone++;
        continue;
      }
      tally.disagreements++;
      const message = `kube-scheduler ${fits ? 'accepts' : 'refuses'} ${node}; ebb says: ${refusal?.rule ?? 'it fits as stored'}`;
      differences.push({ about: 'fit', probe, message });
    }

    if (!chosen || feasible.length < 2) continue;
    const favourites = ebb.favourites(probe);
    tally.choices++;
    tally.choicesByLuck += favourites.length / feasible.length;
    if (favourites.includes(chosen)) tally.choicesForeseen++;
    else
      differences.push({
        about: 'score',
        probe,
        message: `kube-scheduler chose ${chosen}; ebb, ${favourites.join(' or ')}`,
      });
  }
  return differences;
}
