// What becomes of each node, in the words that the page's search shows.
import type { Reason } from '../../../protocol/command.ts';
import { ADVICE } from '../report/advice.ts';
import { LONE_REPLICA } from '../report/lone-replicas.ts';
import { requestedShare, type PlannedNode, type When } from '../report/nodes.ts';
import type { PlanReport } from '../report/plan.ts';
import { money, percent } from '../report/words.ts';
import { plural } from '../../files/words.ts';
import type { Story } from './page/story.ts';

type Outcome = Pick<Story, 'fate' | 'cause' | 'why' | 'fix'>;

const REASONS: Record<Reason, string> = {
  expired: 'it has reached the end of its life',
  drifted: 'it no longer matches its pool',
  empty: 'it runs nothing but daemons',
  underutilized: 'its pods can run for less elsewhere',
};

/** In the order of `report.nodes`. */
export function storiesOf(report: PlanReport): Story[] {
  const outcomes = outcomesOf(report);
  const pods = podsOf(report);
  return report.nodes.map((node) => ({
    name: node.name,
    type: node.instanceType ?? '',
    cost: node.monthlyCost === null ? '' : money(node.monthlyCost, report.prices),
    facts: [
      [node.pool && `Pool ${node.pool}`, node.zone, node.capacityType].filter(Boolean).join(', '),
      ...(node.before ? [`Now: ${loadText(node, 'before')}`] : []),
      ...(node.after ? [`After: ${loadText(node, 'after')}`] : []),
    ],
    pods: pods.get(node.name) ?? [],
    ...(outcomes.get(node.name) ?? { fate: 'goes', cause: 'leaving', why: 'it is already on its way out' }),
  }));
}

function loadText(node: PlannedNode, when: When): string {
  const [cpu, memory] = [requestedShare([node], when, 'cpu'), requestedShare([node], when, 'memory')];
  return `${plural(node[when]!.pods, 'pod')}, asking for ${percent(cpu)} of its CPU and ${percent(memory)} of its memory`;
}

function outcomesOf({ kept, waves }: PlanReport): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  for (const { node, code, message } of kept) {
    const { title, fix } = ADVICE[code];
    outcomes.set(node, { fate: fix ? 'held' : 'stays', cause: title, why: message, fix });
  }
  for (const [index, { commands }] of waves.entries()) {
    for (const { reason, remove, launch, drift } of commands) {
      const changes = new Map(drift?.map(({ node, message }) => [node, message]));
      for (const name of remove) {
        const why = `${changes.get(name) ?? REASONS[reason]}; it goes in wave ${index + 1}`;
        outcomes.set(name, { fate: 'goes', cause: reason, why });
      }
      for (const { name } of launch) {
        outcomes.set(name, { fate: 'new', cause: 'replacement', why: `it is launched for wave ${index + 1}` });
      }
    }
  }
  return outcomes;
}

/** Where the pods of each node that goes are forecast to land. */
function podsOf({ waves }: PlanReport): Map<string, string[]> {
  const lines = new Map<string, string[]>();
  const note = (node: string, line: string) => lines.get(node)?.push(line) ?? lines.set(node, [line]);
  for (const { moves, unplaced } of waves.flatMap(({ commands }) => commands)) {
    for (const { pod, from, to, loneReplica } of moves) {
      note(from, `${pod} → ${to}${loneReplica ? ` (${LONE_REPLICA})` : ''}`);
    }
    for (const { pod, from, message } of unplaced) note(from, `${pod} will wait: ${message}`);
  }
  return lines;
}
