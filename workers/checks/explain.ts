import { controlAgainst } from '../planner/removal.ts';
import { shopIn } from '../planner/shopping.ts';
import type { Chooser } from '../simulator/hints.ts';
import type { Tasks, Verdict } from '../tasks.ts';
import { drain, forecaster, movesOf, whyStuck } from '../world/drain.ts';
import { openMarked, playInFlight } from '../world/in-flight.ts';
import { Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';

export function explain(world: World, { nodes }: Tasks['explain']['input']): Verdict[] {
  const standing = new Standing(world);
  const choose: Chooser = (pod) => world.scheduler.forecast(pod, true);
  playInFlight(world, forecaster(world));
  openMarked(world);
  const shop = shopIn(world);
  const verdictOn = (host: Host): Verdict => {
    const [node, price] = [host.sim.name, host.price];
    const verdict = standing.judge(host, { budgets: false });
    if (typeof verdict !== 'string') return { node, price, removable: false, ...verdict, moves: [] };
    // A node that a replacement would free is held by its control too, and not by the want of room.
    const control = controlAgainst(shop, { host, reason: verdict }, forecaster(world));
    if (control) return { node, price, removable: false, ...control, moves: [] };
    const {
      landed,
      failed: [stuck],
    } = drain(world, host.sim, choose);
    if (stuck) return { node, price, removable: false, ...whyStuck(world, stuck), moves: [] };
    const moves = movesOf(landed);
    if (moves.length === 0)
      return { node, price, removable: true, code: 'empty', message: 'it runs no pod that would have to move', moves };
    const message =
      moves.length === 1 ? 'its one pod fits on another node' : `its ${moves.length} pods fit on other nodes`;
    return { node, price, removable: true, code: 'fits', message, moves };
  };
  return nodes.flatMap((name) => {
    const host = world.named(name);
    return host?.machine ? [world.cluster.tentatively(() => verdictOn(host))] : [];
  });
}
