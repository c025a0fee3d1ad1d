// Runs the built `ebb` against labs, through the commands that a user would type.
import { execFile, type ChildProcess } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Failure } from '../../protocol/errors.ts';
import type { Lab } from './lab.ts';
import { program } from './programs.ts';
import type { Scope } from './scope.ts';

export const EBB = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

/** A PATH on which `ebb run` finds `nats-server`. */
export const pathWithNats = () => [dirname(program('nats-server')), process.env.PATH].join(delimiter);

/** `ebb adopt` for each of the lab's pools. */
export async function adopt(lab: Lab): Promise<void> {
  for (const pool of lab.world.pools.keys()) {
    await promisify(execFile)(process.execPath, [EBB, 'adopt', pool, '--kubeconfig', lab.kubeconfig]).catch(
      (error: Error) => {
        throw new Failure(error.message);
      },
    );
  }
}

export type FleetOptions = { kubeconfig: string; catalogFile: string; args?: string[]; natsUrl?: string };

/** `ebb run`, logging under the name `ebb`. Its own temporary files go with the scope. */
export function startFleet(scope: Scope, { kubeconfig, catalogFile, args = [], natsUrl }: FleetOptions): ChildProcess {
  const run = ['run', '--kubeconfig', kubeconfig, '--catalog', catalogFile, '--log-format', 'text', ...args];
  const env = { PATH: pathWithNats(), TMPDIR: scope.folder, XDG_RUNTIME_DIR: scope.folder, EBB_NATS: natsUrl };
  return scope.daemon('ebb', process.execPath, [EBB, ...run], env);
}
