// Cluster Autoscaler, for a group of plain nodes. It removes those that ebb has emptied, and adds one for a pending pod.
import { node as plainNode } from '../../support/objects.ts';
import { GROUP, hasTaint, isDraining, nameOf, setTaint, workloadsOn } from './read.ts';
import { zoneOf } from './scheduler.ts';

const TO_BE_DELETED = 'ToBeDeletedByClusterAutoscaler';

export function runAutoscaler({ store, settings, scheduler, waited, waitAgain, disturb, dice, zones }) {
  for (const node of store.all('nodes')) {
    const pods = workloadsOn(store, nameOf(node));
    if (hasTaint(node, TO_BE_DELETED)) {
      if (!waited(node, 'shutdown', settings.shutdownMs)) continue;
      if (pods.length > 0 || !isDraining(node)) disturb(`the autoscaler removes ${nameOf(node)}`);
      store.remove(node);
    } else if (!isDraining(node) || pods.length > 0) waitAgain(node, 'unneeded');
    else if (waited(node, 'unneeded', settings.unneededMs)) setTaint(store, node, TO_BE_DELETED, 'NoSchedule');
  }
  const pod = scheduler.longPending(settings.provisionMs + settings.bootMs);
  if (!pod) return;
  waitAgain(pod, 'provision');
  const options = { type: 'medium', zone: zoneOf(store, pod) ?? dice.pick(...zones), labels: { [GROUP]: 'default' } };
  store.create(plainNode(`added-${store.version}`, { ...options, metadata: { creationTimestamp: store.timestamp() } }));
}
