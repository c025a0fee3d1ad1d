// Follows the configuration file while `ebb run` goes on.
import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../../protocol/config.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { loadConfig } from './config.ts';

const LOOK_EVERY_MS = 1000;
const READ_AT_START = ['namespace', 'catalog'] as const;

type Options = { path: string; loaded: Config; clock: Clock; log: Log; signal: AbortSignal };

/** By path, since editors and the kubelet put a new file in place of the old. A pipe has nothing to read twice. */
async function versionOf(path: string): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  return !found ? 'missing' : found.isFile() ? [found.ino, found.size, found.ctimeMs].join() : 'pipe';
}

/** Calls `onChange` with each good version that differs from the last. */
export async function watchConfig({ path, loaded, clock, log, signal }: Options, onChange: (config: Config) => void) {
  let [inForce, seen, read, wasBad] = [loaded, '', 'pipe', false];
  for (; !signal.aborted; await clock.sleep(LOOK_EVERY_MS, signal)) {
    const version = await versionOf(path);
    // A file that is still being written can be valid and lack half its limits, so it has to hold still first.
    const isSettled = version === seen;
    seen = version;
    if (!isSettled || version === read) continue;
    read = version;
    const config = await loadConfig(path).catch(({ message }: Error) => {
      log.error(`keeping the last good configuration: ${message}`);
    });
    if ((await versionOf(path)) !== version) continue;
    if (config && (wasBad || !isDeepStrictEqual(config, inForce))) {
      for (const key of READ_AT_START) if (config[key] !== loaded[key]) log.warn(`a new ${key} takes a restart`);
      log.info({ file: path }, 'reloaded the configuration');
      onChange((inForce = config));
    }
    wasBad = !config;
  }
}
