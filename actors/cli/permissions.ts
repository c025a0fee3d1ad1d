import { BadInput } from '../../protocol/errors.ts';
import { Role } from '../../protocol/events.ts';
import { AUDIENCES, permissionsOf, type Holder } from '../../protocol/permissions.ts';
import { EVERY_CLUSTER } from '../../protocol/subjects.ts';

const HOLDERS: string[] = [...Role.options, ...AUDIENCES];

export function permissions(list: string, { clusterName }: { clusterName?: string }): void {
  const holders = list.split(',').map((name) => name.trim());
  const unknown = holders.find((name) => !HOLDERS.includes(name));
  if (unknown !== undefined) throw new BadInput(`"${unknown}" is no role. Choose from ${HOLDERS.join(', ')}.`);
  // An unset shell variable must not widen an agent's rights to the fleet.
  if (clusterName === '')
    throw new BadInput('--cluster-name is empty. Name the cluster, or drop the flag for the fleet.');
  process.stdout.write(
    `${JSON.stringify(permissionsOf(holders as Holder[], clusterName ?? EVERY_CLUSTER), null, 2)}\n`,
  );
}
