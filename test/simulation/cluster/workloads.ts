// The workload controllers and the kubelets.
import { ownedBy } from '../../support/objects.ts';
import { controllers, isDaemon, isDeleting, isReady, nameOf, podsOf, podsOn, setConditions } from './read.ts';

function createPod(store, owner, name, spec = {}) {
  const { template } = owner.spec;
  store.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...template.metadata, name, namespace: 'default', ownerReferences: ownedBy(owner) },
    spec: { ...template.spec, ...spec },
    status: { phase: 'Pending' },
  });
}

export function runControllers({ store }) {
  for (const owner of controllers(store)) {
    const [name, { replicas }] = [nameOf(owner), owner.spec];
    const pods = podsOf(store, name);
    if (owner.kind === 'StatefulSet') {
      // A successor has its predecessor's name, so it comes only once that has gone.
      const wanted = Array.from({ length: replicas }, (_, index) => `${name}-${index}`);
      for (const pod of pods) if (!wanted.includes(nameOf(pod))) store.delete(pod);
      for (const missing of wanted) if (!store.find('pods', missing)) createPod(store, owner, missing);
    } else {
      const live = pods.filter((pod) => !isDeleting(pod)).sort((a, b) => Number(isReady(b)) - Number(isReady(a)));
      for (const pod of live.slice(replicas)) store.delete(pod);
      for (let count = live.length; count < replicas; count++) createPod(store, owner, `${name}-v${store.version}`);
    }
  }
  for (const owner of store.all('daemonsets')) {
    for (const node of store.all('nodes').map(nameOf)) {
      if (!podsOn(store, node).some(isDaemon)) createPod(store, owner, `${nameOf(owner)}-${node}`, { nodeName: node });
    }
  }
}

export function runKubelets({ store, settings, waited }) {
  for (const pod of store.all('pods').filter(({ spec }) => spec.nodeName)) {
    const node = store.find('nodes', pod.spec.nodeName);
    if (!node) store.remove(pod);
    else if (!isReady(node)) {
      if (isReady(pod)) setConditions(store, pod, { Ready: false });
    } else if (isDeleting(pod)) {
      if (waited(pod, 'stop', settings.podStopMs)) store.remove(pod);
    } else if (!isReady(pod) && waited(pod, `start ${pod.metadata.resourceVersion}`, settings.podStartMs)) {
      setConditions(store, pod, { Ready: true }, { phase: 'Running', startTime: store.timestamp() });
    }
  }
}
