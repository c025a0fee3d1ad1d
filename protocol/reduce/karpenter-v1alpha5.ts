import type { ClaimFact, PoolFact } from '../cluster/facts.ts';
import { parseDuration } from '../duration.ts';
import { timeOf } from '../kubernetes/common.ts';
import { readJson } from '../kubernetes/config-map.ts';
import { Switches, V1ALPHA5, type Machine, type Provisioner } from '../kubernetes/karpenter-v1alpha5.ts';
import { ADOPTED, BETA_LABELS, CARRIED, HASHED, PROVISIONER, PROVISIONER_HASH } from '../names.ts';
import { claimOf, settingsOf } from './claim.ts';
import { labelsOf, recordOf, resourcesOf, taintsOf, uidOf } from './common.ts';
import { expressionsOf } from './selectors.ts';

const MACHINE = { api: V1ALPHA5, kind: 'Machine', poolLabel: PROVISIONER, conditionPrefix: 'Machine' };

/** Karpenter reads a requirement on a beta label as one on its successor. */
const CURRENT_KEYS = new Map(Object.entries(BETA_LABELS).map(([current, beta]) => [beta, current]));

const milliseconds = (seconds: number | null | undefined) => (typeof seconds === 'number' ? 1000 * seconds : undefined);

function settingsIn({ taints, startupTaints, kubelet }: NonNullable<Machine['spec']>) {
  const gracePeriods = Object.entries(kubelet?.evictionSoftGracePeriod ?? {});
  // Karpenter rewrites quantities and durations as it copies them.
  const canonical = {
    ...kubelet,
    clusterDNS: kubelet?.clusterDNS?.toSorted(),
    systemReserved: resourcesOf(kubelet?.systemReserved),
    kubeReserved: resourcesOf(kubelet?.kubeReserved),
    evictionHard: labelsOf(kubelet?.evictionHard),
    evictionSoft: labelsOf(kubelet?.evictionSoft),
    evictionSoftGracePeriod: recordOf(gracePeriods.map(([signal, period]) => [signal, parseDuration(period)])),
  };
  return settingsOf({
    taints: taintsOf(taints),
    startupTaints: taintsOf(startupTaints),
    ...Object.fromEntries(Object.entries(canonical).map(([field, value]) => [`kubeletConfiguration.${field}`, value])),
  });
}

export function reduceMachine(machine: Machine): ClaimFact {
  const hash = machine.metadata.annotations?.[PROVISIONER_HASH] ?? undefined;
  return { ...claimOf(machine, MACHINE), template: { hash, settings: settingsIn(machine.spec ?? {}) } };
}

/** Those that are on. */
export const switchesIn = (spec: Switches | null | undefined): Switches => ({
  ...(typeof spec?.ttlSecondsUntilExpired === 'number' && { ttlSecondsUntilExpired: spec.ttlSecondsUntilExpired }),
  ...(typeof spec?.ttlSecondsAfterEmpty === 'number' && { ttlSecondsAfterEmpty: spec.ttlSecondsAfterEmpty }),
  ...(spec?.consolidation?.enabled && { consolidation: spec.consolidation }),
});

/** The spec's are the later word. Its emptiness TTL and consolidation exclude each other, so either replaces both. */
export function withCarried(own: Switches, carried: Switches | undefined): Switches {
  const removesEmpty = own.consolidation ?? own.ttlSecondsAfterEmpty;
  const kept = removesEmpty === undefined ? carried : { ttlSecondsUntilExpired: carried?.ttlSecondsUntilExpired };
  return { ...switchesIn(kept), ...own };
}

export function reduceProvisioner({ metadata, spec }: Provisioner): PoolFact {
  const { name, annotations, generation } = metadata;
  const own = switchesIn(spec);
  const switches = withCarried(own, readJson(Switches, annotations?.[CARRIED] ?? '{}'));
  const written = annotations?.[PROVISIONER_HASH];
  const [computed, computedAt] = annotations?.[HASHED]?.split('@') ?? [];
  const adopted = annotations?.[ADOPTED] === 'true';
  const requirements = spec?.requirements?.map((one) => ({ ...one, key: CURRENT_KEYS.get(one.key) ?? one.key }));
  return {
    api: V1ALPHA5,
    name,
    uid: uidOf('Provisioner', metadata),
    adopted,
    fenced: Object.keys(own).length === 0,
    usable: timeOf(metadata.deletionTimestamp) === undefined,
    static: false,
    weight: spec?.weight ?? 0,
    limits: resourcesOf(spec?.limits?.resources),
    onlyWhenEmpty: !switches.consolidation,
    consolidateAfterMs: switches.consolidation ? 0 : milliseconds(switches.ttlSecondsAfterEmpty),
    lifetimeMs: milliseconds(switches.ttlSecondsUntilExpired),
    reportsOnClaims: false,
    template: {
      // An upgraded Karpenter may hash the same spec differently, and that must drift nothing.
      hashes: written ? [written, computed ?? written] : [],
      settings: settingsIn({ ...spec, kubelet: spec?.kubeletConfiguration }),
    },
    untended: adopted && (!written || computedAt !== String(generation)),
    labels: labelsOf({ ...spec?.labels, [PROVISIONER]: name }),
    taints: taintsOf(spec?.taints),
    requirements: expressionsOf(requirements),
  };
}
