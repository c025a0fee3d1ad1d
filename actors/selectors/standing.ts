// Tells monitors how far a cluster's proposals have kept up with it.
import { Deprovisioner } from '../../protocol/command.ts';
import { stamp } from '../../protocol/events.ts';
import { REPORT_MS, subjects } from '../../protocol/subjects.ts';
import { every } from '../runtime/every.ts';
import { isSameGist } from './gist.ts';
import type { Outlook, SelectorOptions } from './selector.ts';

const CHECK_EVERY_MS = 600;

export function reportStanding(
  { replica, gists, opinions }: Outlook,
  { cluster, bus, clock, signal }: SelectorOptions,
) {
  let said = { revision: -1, at: -Infinity };
  /** The revisions that were read and are not accounted for yet, oldest first. */
  let ahead: { revision: number; at: number }[] = [];
  return every(CHECK_EVERY_MS, clock, signal, () => {
    const judged = [...opinions.values()].filter(({ epoch }) => epoch === replica.epoch);
    if (!replica.fresh || judged.length < Deprovisioner.options.length) return;
    const [gist, at] = [gists.read(), clock.now()];
    const revision = Math.min(
      ...judged.map((one) => (isSameGist(one, gist) ? Math.max(one.revision, gist.revision) : one.revision)),
    );
    ahead = [...ahead.slice(0, 200), { revision: gist.revision, at }].filter((one) => one.revision > revision);
    if (revision === said.revision && at - said.at < REPORT_MS) return;
    said = { revision, at };
    const behindMs = at - (ahead[0]?.at ?? at);
    bus.publish(subjects.standing(cluster), { ...stamp(cluster, at), revision, behindMs });
  });
}
