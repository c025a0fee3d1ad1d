import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import type { Api } from './api.ts';
import { holds, KINDS, type KarpenterApi, type Kind, type KubeObject } from './objects.ts';
import { waitFor } from './wait.ts';

const BESIDE_THE_PROJECT = fileURLToPath(new URL('../../../shared/data/crds', import.meta.url));

/** A folder with Karpenter's own CRDs, if one is at hand. */
export function karpenterCrds(version: KarpenterApi = 'v1'): string | undefined {
  const beside = join(BESIDE_THE_PROJECT, version);
  return (version === 'v1' && process.env.KARPENTER_CRDS) || (existsSync(beside) ? beside : undefined);
}

const object = (properties: object = {}, rest: object = {}) => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
  ...rest,
});
const text = (fallback: string) => ({ type: 'string', default: fallback });

/** Validates nothing, but fills in the defaults that Karpenter's does. */
function minimal(kind: Kind, spec: object): KubeObject {
  const { apiVersion, plural } = KINDS[kind];
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: object({ spec }) };
  return {
    apiVersion: KINDS.CustomResourceDefinition.apiVersion,
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

function minimalCrds(version: KarpenterApi): KubeObject[] {
  if (version === 'v1alpha5') return [minimal('Provisioner', object()), minimal('Machine', object())];
  const claim = object({ expireAfter: text('720h') });
  const budgets = { type: 'array', items: object({ nodes: text('10%') }), default: [{ nodes: '10%' }] };
  const disruption = object(
    { budgets, consolidationPolicy: text('WhenEmptyOrUnderutilized') },
    { default: { consolidateAfter: '0s' } },
  );
  return [
    minimal('NodePool', object({ disruption, template: object({ spec: claim }) })),
    minimal('NodeClaim', claim),
    minimal('NodeOverlay', object()),
    minimal('KWOKNodeClass', object()),
  ];
}

/** Installs the CRDs in `folder`, or without one our minimal ones. */
export async function installCrds(api: Api, version: KarpenterApi, folder: string | undefined): Promise<void> {
  const crds = folder
    ? readdirSync(folder)
        .filter((file) => file.endsWith('.yaml'))
        .map((file) => load(readFileSync(join(folder, file), 'utf8')) as KubeObject)
    : minimalCrds(version);
  await Promise.all(crds.map((crd) => api.create(crd)));
  for (const crd of crds) await waitFor(crd.metadata.name, async () => holds(await api.get(crd), 'Established'));
}
