// Pod and machine sizes from the trace of a production GPU cluster (Weng et al., USENIX ATC 2023).
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../../../protocol/errors.ts';
import { findShared } from '../../support/programs.ts';
import { machine } from './machines.ts';

/** Columns two to four of both files: millicores, MiB and whole GPUs. */
function sizes(file: string) {
  const folder = findShared('data/alibaba-2023');
  if (!folder) throw new BadInput(`The alibaba workload needs ${file} in ../shared/data/alibaba-2023.`);
  const [, ...rows] = readFileSync(join(folder, file), 'utf8').trim().split('\n');
  return rows.map((row) => {
    const [, milliCpu = 0, memoryMib = 0, gpus = 0] = row.split(',').map(Number);
    return { milliCpu, memoryMib, gpus };
  });
}

export const tracePods = () => sizes('openb_pod_list_default.csv');

/** One for each node of the trace, so that common shapes are picked more often. */
export const traceMachines = () =>
  sizes('openb_node_list_all_node.csv').map(({ milliCpu, memoryMib, gpus }) => {
    const [cores, gib] = [Math.round(milliCpu / 1000), Math.round(memoryMib / 1024)];
    return machine(`trace-${cores}c-${gib}g-${gpus}gpu`, cores, gib, gpus);
  });
