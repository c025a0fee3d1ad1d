// Limits on how volumes are used at once: attachments to a node, and pods on a `ReadWriteOncePod` claim.
import { namespaced } from '../classes.ts';
import type { Cluster } from '../cluster.ts';
import type { Attachment, PodClass, Rule } from '../model.ts';

export function attachLimitRules({ attachments }: PodClass): Rule[] {
  return [...new Set(attachments.map(({ driver }) => driver))].map((driver) => ({
    admits({ attachLimits, pods }) {
      const limit = attachLimits?.[driver];
      if (limit === undefined) return true;
      const attached = new Set<unknown>();
      const attach = (some: Attachment[]) => some.forEach((one) => one.driver === driver && attached.add(one.id ?? {}));
      for (const { cls } of pods) attach(cls.attachments);
      const before = attached.size;
      attach(attachments);
      return attached.size === before || attached.size <= limit;
    },
    refusal: () => ({ code: 'volume', rule: `the node can attach no more volumes of ${driver}`, object: driver }),
  }));
}

export function singlePodClaimRules({ state, classes }: Cluster, { shape }: PodClass): Rule[] {
  return shape.volumeClaims
    .map((name) => namespaced(shape, name))
    .filter((claim) => state.tables.volumeClaims.get(claim)?.accessModes.includes('ReadWriteOncePod'))
    .map((claim) => {
      let user: string | undefined;
      return {
        prepare: () =>
          void (user = classes
            .using(claim)
            .flatMap(({ pods }) => pods)
            .find(({ node }) => node)?.key),
        admits: () => user === undefined,
        refusal: () => ({
          code: 'volume',
          rule: `its ReadWriteOncePod claim ${claim} is in use by ${user}`,
          object: claim,
        }),
      };
    });
}
