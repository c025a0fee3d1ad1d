// What people and other controllers do to the cluster meanwhile. Each returns what it did, if it could.
import { DO_NOT_DISRUPT, KARPENTER_DISRUPTED_TAINT } from '../../protocol/names.ts';
import { object, pod } from '../support/objects.ts';
import { NOT_READY } from './cluster/karpenter.ts';
import { namedInEbb } from './cluster/pools.ts';
import { claimsIn, commandOf, controllers, isDeleting, isHealthy, nameOf, ownerOf, recordOf } from './cluster/read.ts';
import { setConditions, setTaint, taintsOf, workloadsOn } from './cluster/read.ts';
import { abandon, release } from './release.ts';

const OPT_OUT = { [DO_NOT_DISRUPT]: 'true' };

/** Mostly one that ebb is at work on. */
function anyNode({ store, dice }) {
  const nodes = store.all('nodes').filter(isHealthy);
  const busy = nodes.filter((node) => recordOf(node) || commandOf(node));
  return dice.pick(...(busy.length > 0 && dice.chance(0.8) ? busy : nodes));
}

const onNode = (act) => (simulation) => {
  const node = anyNode(simulation);
  return node && act(simulation, node);
};

/** Undoes something after a while, if the object is still there. */
function later({ clock, dice, store, cluster }, plural, object, undo) {
  clock.after(dice.pick(3000, 15_000, 40_000), () => {
    const found = store.find(plural, nameOf(object));
    if (found?.metadata.uid === object.metadata.uid) undo(found);
    cluster.wake();
  });
}

export const optOut = (store, object) => store.update(object, { metadata: { annotations: OPT_OUT } });

export function bindOptedOutPod(store, node) {
  const name = `precious-${store.version}`;
  return store.create(pod(name, { node: nameOf(node), cpu: '1m', annotations: OPT_OUT }));
}

function editBudgets(simulation, edit) {
  const { store } = simulation;
  const pool = store.find('nodepools', 'default');
  const { budgets } = pool?.spec.disruption ?? {};
  if (budgets?.length !== 2) return false;
  store.update(pool, { spec: { disruption: { budgets: edit(budgets) } } });
  later(simulation, 'nodepools', pool, (found) => store.update(found, { spec: { disruption: { budgets } } }));
  return true;
}

/** As `ebb pause` and `ebb resume` would leave them. */
export function setPauses({ store, clock }, pauses) {
  const active = pauses.map((pause) => ({ by: 'user', since: new Date(clock.now()).toISOString(), ...pause }));
  const data = { pauses: JSON.stringify({ version: 1, active }) };
  const found = store.find('configmaps', 'kube-ebb');
  if (found) return store.update(found, { data });
  return store.create(object('v1', 'ConfigMap', 'kube-ebb', { metadata: { namespace: 'kube-system' }, data }));
}

export const MEDDLING = {
  scale({ store, dice, disturb }) {
    const owner = dice.pick(...controllers(store));
    const replicas = Math.max(0, owner.spec.replicas + dice.pick(-2, -1, 1, 1, 2));
    disturb(`${nameOf(owner)} scales to ${replicas}`);
    store.update(owner, { spec: { replicas } });
  },
  podFails({ store, dice, disturb }) {
    const victim = dice.pick(...store.all('pods').filter((one) => isHealthy(one) && ownerOf(one)));
    if (!victim) return;
    disturb(`${nameOf(victim)} fails`);
    if (dice.chance(0.5)) store.delete(victim);
    else setConditions(store, victim, { Ready: false });
  },
  optedOutPodBinds: onNode((simulation, node) => {
    if (taintsOf(node).some(({ effect }) => effect === 'NoSchedule')) return;
    const { store, disturb } = simulation;
    disturb(`a pod that opts out binds to ${nameOf(node)}`);
    later(simulation, 'pods', bindOptedOutPod(store, node), (found) => store.delete(found));
  }),
  optOut: onNode((simulation, node) => {
    const { store, dice, note } = simulation;
    const object = dice.pick(node, ...workloadsOn(store, nameOf(node)));
    note(`* ${nameOf(object)} opts out`);
    optOut(store, object);
    const optIn = (found) => store.update(found, { metadata: { annotations: { [DO_NOT_DISRUPT]: null } } });
    if (dice.chance(0.6)) later(simulation, object === node ? 'nodes' : 'pods', object, optIn);
  }),
  taint: onNode((simulation, node) => {
    const { store, dice, disturb } = simulation;
    const key = dice.pick('example.com/mine', 'node.kubernetes.io/unschedulable', KARPENTER_DISRUPTED_TAINT);
    disturb(`${nameOf(node)} is tainted ${key}`);
    setTaint(store, node, key, 'NoSchedule');
    later(simulation, 'nodes', node, (found) => setTaint(store, found, key, undefined));
  }),
  untaint: onNode(({ store, disturb }, node) => {
    disturb(`somebody takes every taint off ${nameOf(node)}`);
    store.update(node, { spec: { taints: [] } });
  }),
  nodeFails: onNode((simulation, node) => {
    const { store, disturb } = simulation;
    const setReady = (found, Ready) =>
      setConditions(store, setTaint(store, found, NOT_READY, !Ready && 'NoSchedule'), { Ready });
    disturb(`${nameOf(node)} turns NotReady`);
    setReady(node, false);
    later(simulation, 'nodes', node, (found) => setReady(found, true));
  }),
  deleteClaim({ store, dice, disturb }) {
    const claim = dice.pick(...claimsIn(store).filter((one) => !isDeleting(one)));
    if (!claim) return;
    disturb(`somebody deletes ${nameOf(claim)}`);
    store.delete(claim);
  },
  unfence(simulation) {
    const { store, note } = simulation;
    const provisioner = store.find('provisioners', 'default');
    if (provisioner) {
      store.update(provisioner, { spec: { consolidation: { enabled: true } } });
      later(simulation, 'provisioners', provisioner, (found) => store.update(found, { spec: { consolidation: null } }));
    }
    if (provisioner || editBudgets(simulation, (budgets) => budgets.slice(0, 1))) note('* the fence is reverted');
  },
  release(simulation) {
    const { dice, note, busy } = simulation;
    if (busy) return;
    const alone = dice.chance(0.5);
    note(`* somebody ${alone ? 'kills the fleet, and ' : ''}runs ebb release`);
    void (alone ? abandon(simulation) : release(simulation));
  },
  freeze(simulation) {
    if (editBudgets(simulation, (budgets) => [{ nodes: '0' }, ...budgets])) simulation.note('* the pool is frozen');
  },
  pause(simulation) {
    const { dice, note } = simulation;
    const pool = namedInEbb(simulation.store, dice.pick(undefined, 'default'));
    note(`* ${pool ?? 'the cluster'} is paused`);
    const stored = setPauses(simulation, [{ pool }]);
    if (dice.chance(0.7)) later(simulation, 'configmaps', stored, () => setPauses(simulation, []));
  },
  cloudFails({ cluster: { settings, wake }, clock, dice, note }) {
    const [setting, value] = dice.pick(['soldOut', () => true], ['neverReady', true], ['launchMs', 45_000]);
    const usual = { soldOut: () => false, neverReady: false, launchMs: 300 }[setting];
    note(`* the cloud fails: ${setting}`);
    settings[setting] = value;
    clock.after(20_000, () => wake((settings[setting] = usual)));
  },
};
