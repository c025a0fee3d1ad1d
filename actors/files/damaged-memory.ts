import type { KindName } from '../../protocol/kubernetes/kinds.ts';
import { InvalidObject } from '../../protocol/kubernetes/parse.ts';

const NOTE =
  'ebb: Passing over the ConfigMap kube-ebb, which is damaged or from a later release, so pauses and recent failures ' +
  'are not taken into account. `ebb run` starts nothing until it is mended or ebb is upgraded.\n';

/** ebb's own ConfigMap holds only back-offs and pauses, so a command that changes nothing can do without it. */
export function unlessDamagedMemory<Result>(kind: KindName, read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (kind !== 'ConfigMap' || !(error instanceof InvalidObject)) throw error;
    process.stderr.write(NOTE);
    return undefined;
  }
}
