import { text } from 'node:stream/consumers';
import { z } from 'zod';
import type { Policy } from '../../../protocol/cluster/facts.ts';
import { Failure } from '../../../protocol/errors.ts';
import { readJson } from '../../../protocol/kubernetes/config-map.ts';
import { KINDS } from '../../../protocol/kubernetes/kinds.ts';
import { unlessMissing } from '../../kubernetes/errors.ts';
import type { Context } from '../../kubernetes/kubeconfig.ts';
import { Transport } from '../../kubernetes/transport.ts';
import { systemClock } from '../../runtime/clock.ts';
import { findingsOf, type Finding } from './finding.ts';

const { ok, warning, failure } = findingsOf('versions');

/** Minor versions: the first with policy/v1 Evictions, and the one whose scheduler ebb is tested against. */
const [OLDEST, TESTED] = [22, 34];
/** Between the two that ebb speaks. */
const V1BETA1 = 'karpenter.sh/v1beta1';

const Version = z.object({ gitVersion: z.string().regex(/^v1\.\d+/) });
const Resources = z.object({ resources: z.array(z.object({ name: z.string() })) });

/** `served` are the plurals of the custom resources that ebb reads and the cluster has. */
export type Server = { version: string; served: string[]; hasV1beta1: boolean };

export async function discover(context: Context): Promise<Server> {
  const transport = new Transport(context, systemClock);
  async function get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    const body = await transport.send({ method: 'GET', path, action: `read ${path}`, timeoutMs: 10_000 }, text);
    const parsed = readJson(schema, body);
    if (parsed) return parsed;
    throw new Failure(`${transport.server} is no Kubernetes API server. Check the server in the kubeconfig.`);
  }
  const pluralsOf = async (apiVersion: string) =>
    (await unlessMissing(get(`/apis/${apiVersion}`, Resources)))?.resources.map(({ name }) => name) ?? [];
  try {
    const { gitVersion: version } = await get('/version', Version);
    const served: string[] = [];
    for (const { optional, apiVersion, plural } of Object.values(KINDS))
      if (optional && (await pluralsOf(apiVersion)).includes(plural)) served.push(plural);
    return { version, served, hasV1beta1: (await pluralsOf(V1BETA1)).length > 0 };
  } finally {
    transport.close();
  }
}

export const checkVersions = (server: Server, policy: Policy) => [ofKubernetes(server), ofKarpenter(server, policy)];

function ofKubernetes({ version }: Server): Finding {
  const minor = Number.parseInt(version.slice('v1.'.length));
  if (minor < OLDEST) return failure(`Kubernetes ${version} is too old`, `Upgrade to 1.${OLDEST} or later.`);
  if (minor === TESTED) return ok(`Kubernetes ${version}`);
  return warning(
    `Kubernetes ${version}; ebb's model of the scheduler is tested against 1.${TESTED} alone`,
    'Watch the Forecast line of `ebb status`, which counts the pods that land where they were expected.',
  );
}

function ofKarpenter({ served, hasV1beta1 }: Server, { groups = [] }: Policy): Finding {
  const has = (...plurals: string[]) => plurals.every((plural) => served.includes(plural));
  if (has('nodepools', 'nodeclaims')) return ok("Karpenter's v1 API");
  if (hasV1beta1) return failure(`Karpenter serves ${V1BETA1}, which ebb does not read`, 'Upgrade Karpenter to v1.');
  if (has('provisioners', 'machines')) return ok("Karpenter's v1alpha5 API");
  if (has('provisioners')) return failure('Karpenter has Provisioners but no Machines', 'Upgrade Karpenter.');
  if (groups.length > 0) return ok('no Karpenter; ebb drains the configured groups of plain nodes');
  return warning(
    'no Karpenter, and no groups of plain nodes, so ebb has nothing to act on',
    'List the nodes that it may drain under "groups" in the configuration.',
  );
}
