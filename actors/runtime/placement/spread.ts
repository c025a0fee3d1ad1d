// Who should serve each cluster. Every replica works this out alone, and from the same presences gets the same answer.
import type { Presence } from '../../../protocol/presence.ts';
import { compareText } from '../../../protocol/selectors.ts';

type Seat = { replica: string; heldSince: Map<string, number>; serves: Set<string> };

/** A cluster stays where it is unless another replica is fitter for it, or has at least two fewer. */
export function spread(presences: Presence[]): Map<string, string[]> {
  const ordered = presences.toSorted((a, b) => compareText(a.replica, b.replica));
  const seats = ordered.map(({ replica, holds }) => ({
    replica,
    heldSince: new Map(holds),
    serves: new Set<string>(),
  }));
  const candidates = fittest(ordered, seats);

  const unheld: string[] = [];
  for (const [cluster, able] of candidates) {
    const holders = able.filter(({ heldSince }) => heldSince.has(cluster));
    if (holders.length === 0) unheld.push(cluster);
    else least(holders, ({ heldSince }) => heldSince.get(cluster)!).serves.add(cluster);
  }
  // Those with the least choice go first.
  unheld.sort((a, b) => candidates.get(a)!.length - candidates.get(b)!.length);
  for (const cluster of unheld) idlest(candidates.get(cluster)!).serves.add(cluster);
  evenOut(seats, candidates);
  return new Map(seats.map(({ replica, serves }) => [replica, [...serves]]));
}

/** For each cluster, the replicas that offer to serve it and that no other outranks. */
function fittest(presences: Presence[], seats: Seat[]): Map<string, Seat[]> {
  const best = new Map<string, { rank: number; able: Seat[] }>();
  presences.forEach(({ precedence, pinned, offers, lockedOut }, index) => {
    const unreachable = new Set(lockedOut);
    for (const cluster of offers) {
      // A pinned replica cannot see how busy the others are, so it must never tie with them.
      const rank = 4 * precedence + 2 * Number(!unreachable.has(cluster)) + Number(pinned);
      const rivals = best.get(cluster);
      if (!rivals || rank > rivals.rank) best.set(cluster, { rank, able: [seats[index]!] });
      else if (rank === rivals.rank) rivals.able.push(seats[index]!);
    }
  });
  return new Map([...best].map(([cluster, { able }]) => [cluster, able]));
}

/** Each move lowers the sum of the squared loads, so this ends. */
function evenOut(seats: Seat[], candidates: Map<string, Seat[]>): void {
  const giveOne = (from: Seat) => {
    for (const cluster of from.serves) {
      const to = idlest(candidates.get(cluster)!);
      if (from.serves.size - to.serves.size >= 2) return from.serves.delete(cluster) && to.serves.add(cluster);
    }
    return false;
  };
  while (seats.toSorted((a, b) => b.serves.size - a.serves.size).some(giveOne));
}

const least = (seats: Seat[], measure: (seat: Seat) => number) =>
  seats.reduce((best, seat) => (measure(seat) < measure(best) ? seat : best));
const idlest = (seats: Seat[]) => least(seats, ({ serves }) => serves.size);
