import { INSTANCE_TYPE, ZONE } from '../../protocol/names.ts';
import { loadOf } from '../rules/load.ts';
import type { Machine } from '../rules/machines.ts';
import { capacityTypeOf, labelsOf, wellKnown } from './price-list.ts';

/** What people want to know of a machine beside its price. */
export function nodeSheet(machine: Machine) {
  const labels = labelsOf(machine);
  return {
    name: machine.name,
    pool: machine.poolName ?? null,
    instanceType: wellKnown(labels, INSTANCE_TYPE) ?? null,
    zone: wellKnown(labels, ZONE) ?? null,
    capacityType: capacityTypeOf(labels),
    allocatable: loadOf((machine.node ?? machine.claim)?.allocatable),
  };
}
