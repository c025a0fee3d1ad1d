// The edits that take a Provisioner from Karpenter and give it back. It has no budgets to fence Karpenter out with, so
// its switches move into an annotation, in the same write. Each edit is a merge patch, or nothing if it is done.
import { BadInput } from '../errors.ts';
import { readJson } from '../kubernetes/config-map.ts';
import { Switches } from '../kubernetes/karpenter-v1alpha5.ts';
import { ADOPTED, CARRIED, HASHED, RELEASING } from '../names.ts';
import { switchesIn, withCarried } from '../reduce/karpenter-v1alpha5.ts';
import { hashesOf, type Provisioner } from './provisioner.ts';

const mark = ({ metadata }: Provisioner) => metadata.annotations[ADOPTED];

const edit = ({ metadata }: Provisioner, annotations: Record<string, string | null>, spec: object = {}) => ({
  metadata: { resourceVersion: metadata.resourceVersion, annotations },
  ...(Object.keys(spec).length > 0 && { spec }),
});

function allSwitches({ metadata: { name, annotations }, spec }: Provisioner): Switches {
  const carried = readJson(Switches.strict(), annotations[CARRIED] ?? '{}');
  if (carried) return withCarried(switchesIn(spec), carried);
  throw new BadInput(
    `The annotation ${CARRIED} of Provisioner ${name} cannot be read. Mend it, as in {"ttlSecondsAfterEmpty":30}, or remove it.`,
  );
}

export function adopt(provisioner: Provisioner) {
  const patch = asAdopted(provisioner);
  return mark(provisioner) === 'true' && Object.keys(switchesIn(provisioner.spec)).length === 0 ? undefined : patch;
}

export function asAdopted(provisioner: Provisioner) {
  const switches = allSwitches(provisioner);
  const annotations = { [ADOPTED]: 'true', [CARRIED]: JSON.stringify(switches), ...hashesOf(provisioner) };
  const fields = Object.keys({ ...switches, ...switchesIn(provisioner.spec) });
  return edit(provisioner, annotations, Object.fromEntries(fields.map((field) => [field, null])));
}

export const standDown = (provisioner: Provisioner) =>
  mark(provisioner) === 'true' ? edit(provisioner, { [ADOPTED]: RELEASING }) : undefined;

export function handBack(provisioner: Provisioner) {
  const isHeld = [ADOPTED, CARRIED].some((key) => key in provisioner.metadata.annotations);
  const annotations = { [ADOPTED]: null, [CARRIED]: null, [HASHED]: null };
  return isHeld ? edit(provisioner, annotations, allSwitches(provisioner)) : undefined;
}
