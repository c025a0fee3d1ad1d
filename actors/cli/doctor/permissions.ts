import type { Policy } from '../../../protocol/cluster/facts.ts';
import type { KubeClient } from '../../kubernetes/client.ts';
import { deniedOf, describeRights, neededWith, rightsTo, type Right } from '../../kubernetes/rights.ts';
import { findingsOf } from './finding.ts';

const { ok, warning, failure } = findingsOf('permissions');

type Asked = { namespace: string; served: string[]; policy: Policy; dryRun: boolean };

export async function checkPermissions(kube: KubeClient, { namespace, served, policy, dryRun }: Asked) {
  async function check(what: string, rights: Right[], ifDenied: typeof warning, fix: string) {
    const denied = await deniedOf(kube, neededWith(served, rights));
    if (denied.length === 0) return ok(`may ${what}`);
    return ifDenied(`may not ${what}: it lacks ${describeRights(denied)}`, fix);
  }
  const grant = 'Grant that with a role binding, as the Helm chart does';
  const read = await check('read the cluster', rightsTo.read(namespace), failure, `${grant}.`);
  const writes = () => [
    check('remove nodes', rightsTo.act(namespace), failure, `${grant}, or pass --dry-run.`),
    check('record Events', rightsTo.tell(), warning, `${grant}. ebb works without.`),
    ...(policy.surgeNamespaces ?? []).map((name) =>
      check(
        `surge in ${name}`,
        rightsTo.surge(name),
        warning,
        `${grant}. Until then its lone replicas keep their nodes.`,
      ),
    ),
  ];
  return { mayRead: read.state === 'ok', findings: [read, ...(await Promise.all(dryRun ? [] : writes()))] };
}
