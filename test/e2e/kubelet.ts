// Runs the container of each of the chart's pods as a real process, and stops it as a kubelet would.
import { ACCOUNT } from '../../deploy/lab/chart.ts';
import { freePorts } from '../../deploy/lab/ports.ts';
import { waitFor } from '../../deploy/lab/wait.ts';

/** The kubeconfig stands in for the mounted token, and a free port on loopback for the pod's own. */
async function startContainer(lab, pod, kubeconfig) {
  const [{ args, env, readinessProbe }] = pod.spec.containers;
  const { name } = pod.spec.volumes.find(({ configMap }) => configMap).configMap;
  const { data, binaryData } = await lab.api.get({ kind: 'ConfigMap', metadata: { ...ACCOUNT, name } });
  const files = { 'ebb.yaml': data['ebb.yaml'], prices: atob(binaryData.prices) };
  const mounted = (path) => lab.scope.write(`${pod.metadata.name}-${path}`, files[path]);
  const variables = env.map(({ name, value }) => [
    name,
    value.replace(/^\/etc\/ebb\/settings\/(.*)/, (_, path) => mounted(path)),
  ]);
  const [port] = await freePorts(1);
  const ebb = lab.ebb.start(...args, {
    env: { ...Object.fromEntries(variables), KUBECONFIG: kubeconfig, EBB_LISTEN: `${port}` },
  });
  const probe = () =>
    fetch(`http://127.0.0.1:${port}${readinessProbe.httpGet.path}`).then(
      ({ ok }) => ok,
      () => false,
    );
  await waitFor('the readiness probe', probe);
  return ebb;
}

/** Returns the pods that have run, in order, each with its `node` and, once it has ended, its exit `status`. */
export function runChartPods(lab, kubeconfig) {
  const runs = new Map();
  const isEbb = ({ metadata }) => metadata.namespace === ACCOUNT.namespace;
  lab.set({ podStopMs: (pod) => (isEbb(pod) ? Infinity : 0) });
  const follow = async (pod) => {
    const { uid, deletionTimestamp } = pod.metadata;
    if (!isEbb(pod) || !pod.spec.nodeName) return;
    if (!runs.has(uid)) runs.set(uid, { node: pod.spec.nodeName, ebb: startContainer(lab, pod, kubeconfig) });
    const run = runs.get(uid);
    if (!deletionTimestamp || run.stopping) return;
    run.stopping = true;
    run.status = (await (await run.ebb).stop()).status;
    await lab.api.reap(pod);
  };
  for (const pod of lab.pods.all()) void follow(pod);
  lab.pods.listen(({ object }) => void follow(object));
  return runs;
}
