// Admission. A proposal is only a suggestion, so every claim in it is checked again on the executor's own snapshot.
import type { Blocker, Command, Launch } from '../../protocol/command.ts';
import { meetMinValues, standsIn, worstPrice } from '../market/alternatives.ts';
import type { Offer } from '../market/market.ts';
import { mustGo } from '../rules/reasons.ts';
import { isReplaceable, mostToSpend } from '../rules/saving.ts';
import type { Chooser, Hints } from '../simulator/hints.ts';
import type { Tasks } from '../tasks.ts';
import { drain, movesOf, needsRoom, whyStuck } from '../world/drain.ts';
import { playInFlight } from '../world/in-flight.ts';
import { Purchases, type Purchase } from '../world/purchases.ts';
import { review } from '../world/review.ts';
import { Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';

type Admission = { world: World; standing: Standing; purchases: Purchases; choose: Chooser; taken: Set<Host> };
type Answer = Tasks['admit']['output'][number];

const about = (name: string, blocker: Blocker): Blocker => ({ ...blocker, message: `${name}: ${blocker.message}` });

function mayGo({ standing, taken }: Admission, host: Host, { reason }: Command): Blocker | undefined {
  if (taken.has(host)) return { code: 'in-progress', message: 'it is in another command' };
  const reasons = standing.reasons(host);
  if (!reasons.includes(reason) && reason !== 'underutilized')
    return { code: 'needed', message: `it is not ${reason}` };
  return standing.veto(host) ?? standing.hold(host, reason);
}

/** The offers that a launch allows, its first choice first. */
function offersOf({ world, purchases }: Admission, launch: Launch): Offer[] | Blocker {
  const offer = world.named(launch.name)?.machine ? undefined : world.market.offerFor(launch);
  const others = launch.alternatives.flatMap(
    (type) => offer?.peers.find((peer) => peer.instanceType === type && standsIn(peer, offer)) ?? [],
  );
  if (!offer || others.length < launch.alternatives.length || !meetMinValues([offer, ...others])) {
    return {
      code: 'backoff',
      message: `pool ${launch.pool} cannot launch ${launch.instanceType ?? 'a node'} in ${launch.zone} now`,
      object: launch.pool,
    };
  }
  const offers = [offer, ...others];
  return offers.every((one) => purchases.headroom.allows(one))
    ? offers
    : { code: 'limits', message: `pool ${launch.pool} is at its limits`, object: launch.pool };
}

function savingRefusal(hosts: readonly Host[], spending: number): Blocker | undefined {
  if (spending === Infinity || hosts.some(({ price }) => price === null))
    return { code: 'unknown-price', message: 'a price is unknown, so there may be no saving' };
  if (spending <= mostToSpend(hosts)) return undefined;
  return { code: 'no-saving', message: 'the replacements would not save 10%, or a floor that is set' };
}

function judge(admission: Admission, command: Command, hosts: Host[]): Answer {
  const { world, standing, purchases, choose } = admission;
  const pods = hosts.reduce((sum, { sim }) => sum + sim.pods.filter(needsRoom).length, 0);
  if (command.launch.length > pods)
    return { refused: { code: 'no-saving', message: 'it launches more nodes than it moves pods' } };
  const bought: Purchase[] = [];
  let spending = 0;
  for (const launch of command.launch) {
    const offers = offersOf(admission, launch);
    if (!Array.isArray(offers)) return { refused: offers };
    bought.push(purchases.buy(offers[0]!, launch.name));
    spending += worstPrice(offers);
  }
  const refused = bought.length > 0 && !mustGo(command.reason) && savingRefusal(hosts.filter(isReplaceable), spending);
  if (refused) return { refused };
  const admitted: Command = { ...command, moves: [], unplaced: [] };
  for (const { sim } of hosts) world.cluster.close(sim);
  for (const host of hosts) {
    const [overdue, objectionTo] = [standing.isOverdue(host, command.reason), review(world, host, command.reason)];
    const { landed, failed } = drain(world, host.sim, choose, { stopAtFirstFailure: !overdue });
    if (failed[0] && !overdue) return { refused: about(host.sim.name, whyStuck(world, failed[0])) };
    const objection = objectionTo(landed);
    if (objection) return { refused: about(host.sim.name, objection) };
    admitted.moves.push(...movesOf(landed));
    admitted.unplaced.push(...failed.map((pod) => ({ pod: pod.key, message: whyStuck(world, pod).message })));
  }
  admitted.launch = bought.map((purchase, index) => {
    const { price, requests } = purchases.launchOf(purchase, 0);
    return { ...command.launch[index]!, price, requests };
  });
  return { admitted };
}

export function admit(world: World, { commands }: Tasks['admit']['input'], choose: Chooser, hints: Hints): Answer[] {
  const admission: Admission = {
    world,
    standing: new Standing(world),
    purchases: new Purchases(world),
    choose,
    taken: new Set(),
  };
  playInFlight(world, choose);
  return commands.map((command) => {
    const hosts = new Set<Host>();
    for (const { name, uid } of command.remove) {
      const host = world.named(name);
      const blocker =
        host?.machine?.node?.uid === uid && !hosts.has(host)
          ? mayGo(admission, host, command)
          : ({ code: 'deleting', message: 'it is gone' } as const);
      if (blocker) return { refused: about(name, blocker) };
      hosts.add(host!);
    }
    for (const { pod, to } of command.moves) hints.set(pod, to);
    const start = world.cluster.checkpoint();
    const answer = judge(admission, command, [...hosts]);
    if ('refused' in answer) world.cluster.rollback(start);
    else for (const host of hosts) admission.taken.add(host);
    return answer;
  });
}
