import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { MissingProgram } from './programs.ts';

/** The Chromium that CHROMIUM_BIN names, or the one on PATH. playwright-core downloads none. */
export function startBrowser() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = ['chromium', 'chromium-browser'].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM_BIN ?? onPath.find((path) => existsSync(path));
  if (!executablePath) {
    throw new MissingProgram('Chromium was not found. Run `apt-get install chromium`, or set CHROMIUM_BIN.');
  }
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
