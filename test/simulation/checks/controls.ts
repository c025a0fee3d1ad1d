// The operator's controls, judged on raw objects and on the file as it was written. No rule of ebb's is used.
import { MARK_TAINT } from '../../../protocol/names.ts';
import { isDraining, nameOf, ownerOf, recordOf, taintsOf } from '../cluster/read.ts';
import { HOLDS, msOf } from './holds.ts';
import { isMisplaced } from './misplaced.ts';

const REASONS = ['expired', 'drifted', 'empty', 'underutilized', 'misplaced'];
const HOUR_MS = 3_600_000;
/** Beside what faults excuse: a selector's rest, a simulation and a write. */
const SLACK_MS = 2000;

export const isClosed = (node) =>
  taintsOf(node).some(({ key, effect }) => key === MARK_TAINT && effect === 'NoSchedule');

export class Controls {
  /** ebb's evictions and the nodes that it drained, each with the time `at`, and when each node was closed for Jobs. */
  readonly past = { evictions: [], drains: new Map(), closedAt: new Map() };
  readonly #simulation;
  /** Since when each hold has stood, by control, node and reason. */
  #since = new Map();
  readonly #chosenAt = new Map();

  constructor(simulation) {
    this.#simulation = simulation;
  }

  watch() {
    const { store, clock } = this.#simulation;
    this.#sample(-Infinity);
    store.listen((change) => {
      if (change.plural === 'leases' || change.plural === 'configmaps') return;
      if (change.caller) this.#landed(change);
      this.#sample(clock.now());
    });
    const tick = () => (this.#sample(clock.now()), clock.after(1000, tick));
    tick();
  }

  #sample(now) {
    const { config, store } = this.#simulation;
    const since = new Map();
    for (const [control, hold] of Object.entries(HOLDS).filter(([name]) => config[name.split('.')[0]])) {
      for (const node of store.all('nodes')) {
        for (const reason of REASONS.filter((one) => hold.holds(this.#simulation, node, one, this.past))) {
          const key = [control, nameOf(node), reason].join();
          since.set(key, this.#since.get(key) ?? now);
        }
      }
    }
    this.#since = since;
  }

  /** What had been so before this time must have been known. */
  #known(sentAt) {
    const { excuses } = this.#simulation;
    return excuses.horizon('snapshot', sentAt) + excuses.horizon('read', sentAt) - sentAt - SLACK_MS;
  }

  #respect(step, node, reason, sentAt) {
    const launches = recordOf(node)?.launch.length > 0;
    for (const [control, { forbids, unlessItLaunches, isOwnDoing }] of Object.entries(HOLDS)) {
      const since = this.#since.get([control, nameOf(node), reason].join());
      // A lone leader needs no time to learn of its own commands.
      const known = isOwnDoing && this.#simulation.excuses.contestedAt === -Infinity ? Infinity : this.#known(sentAt);
      if (forbids.includes(step) && since < known && !(unlessItLaunches && launches))
        this.#simulation.fail(`control ${control}: ${nameOf(node)} was ${step} as ${reason}`);
    }
  }

  #landed({ plural, before, after, caller: { verb, sentAt } }) {
    const { store, clock } = this.#simulation;
    if (plural === 'nodes') {
      if (recordOf(after) && !recordOf(before)) this.#chosen(after, sentAt);
      if (isClosed(after) && !isClosed(before)) this.#closed(after);
    } else if (plural === 'pods' && verb === 'evict') {
      const node = store.find('nodes', before.spec.nodeName);
      if (!node) return;
      const reason = isDraining(node)
        ? recordOf(node)?.reason
        : isMisplaced(this.#simulation, before, sentAt) && 'misplaced';
      if (!reason) return;
      this.#respect('evicted', node, reason, sentAt);
      // One that came after its node was chosen may not have been counted.
      const isLate = Date.parse(before.metadata.creationTimestamp) + 1000 > this.#chosenAt.get(nameOf(node));
      this.past.evictions.push({ owner: ownerOf(before)?.name, reason, isLate, at: clock.now() });
      this.#spent(node);
    } else if (plural === 'nodeclaims' && verb === 'delete') this.#spent(store.find('nodes', nameOf(before)));
  }

  #chosen(node, sentAt) {
    const { store, config, cluster, fail } = this.#simulation;
    const { reason, launch, paidBy } = recordOf(node);
    this.#chosenAt.set(nameOf(node), this.#known(sentAt));
    this.#respect('chosen', node, reason, sentAt);
    if (!paidBy || !config.saving?.percent) return;
    const freed = paidBy.reduce((sum, name) => sum + cluster.priceOf(store.find('nodes', name) ?? node), 0);
    const saved = 100 * (1 - launch.reduce((sum, { price }) => sum + price, 0) / freed);
    if (saved < config.saving.percent - 1e-6) fail(`control saving.percent: ${paidBy.join(', ')} save only ${saved}%`);
  }

  #closed(node) {
    const { store, clock, config, excuses, fail } = this.#simulation;
    const { closedAt } = this.past;
    const name = nameOf(node);
    closedAt.set(name, closedAt.get(name) ?? this.#known(clock.now()) - 5000);
    if (!config.jobs) return;
    const check = (problem) => () => excuses.horizon('snapshot', clock.now()) >= clock.now() - 1000 && problem();
    const waiting = () => store.all('nodes').filter((one) => isClosed(one) && !recordOf(one));
    clock.after(
      SLACK_MS,
      check(() => waiting().length > config.jobs.nodes && fail('control jobs.nodes: too many are closed')),
    );
    const isStillClosed = () =>
      waiting().some((one) => JSON.stringify(taintsOf(one)) === JSON.stringify(taintsOf(node)));
    clock.after(
      msOf(config.jobs.deadline) + 60_000,
      check(() => isStillClosed() && fail(`control jobs.deadline: ${name} is still closed`)),
    );
  }

  #spent(node) {
    const { clock, config, excuses, fail } = this.#simulation;
    const { evictions, drains } = this.past;
    const record = recordOf(node);
    if (record)
      drains.set(`${record.id} ${nameOf(node)}`, { node: nameOf(node), reason: record.reason, at: clock.now() });
    const inHour = (all) => all.filter(({ at }) => clock.now() - at < HOUR_MS).length;
    const used = {
      nodesPerHour: inHour([...drains.values()]),
      evictionsPerHour: inHour(evictions.filter(({ isLate }) => !isLate)),
    };
    // Two leaders can each take the last of a rate, as they can of a budget.
    if (excuses.contestedAt > -Infinity) return;
    for (const [rate, limit] of Object.entries(config.rates ?? {}))
      if (used[rate] > limit) fail(`control rates.${rate}: ${used[rate]} in an hour`);
  }
}
