import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { BadInput } from '../../protocol/errors.ts';
import { freePorts } from './ports.ts';
import type { Scope } from './scope.ts';

/** Throws unless the real Karpenter can run here, and safely. */
export function checkKarpenter(binary: string, crds: string | undefined): void {
  if (!existsSync(binary)) throw new BadInput(`KARPENTER_BIN names ${binary}, which does not exist.`);
  if (!crds) {
    throw new BadInput(
      "Karpenter needs its own CRDs. Set KARPENTER_CRDS to the folder that holds them, kwok's included.",
    );
  }
  if (Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal))) {
    throw new BadInput(
      'Karpenter listens on every interface, so the lab runs it only where there is none but loopback. ' +
        "Use: unshare -rn sh -c 'ip link set lo up && YOUR COMMAND'",
    );
  }
}

export async function startKarpenter(
  scope: Scope,
  binary: string,
  { kubeconfig, catalogFile }: { kubeconfig: string; catalogFile: string },
): Promise<ChildProcess> {
  const [metrics, health] = await freePorts(2);
  const args = [
    '--disable-leader-election',
    `--instance-types-file-path=${catalogFile}`,
    `--metrics-port=${metrics}`,
    `--health-probe-port=${health}`,
  ];
  return scope.daemon('karpenter', binary, args, { KUBECONFIG: kubeconfig });
}
