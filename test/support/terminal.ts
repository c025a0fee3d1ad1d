// Runs the built `ebb` on a pseudo-terminal, which util-linux's `script` provides.
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { Scope } from '../../deploy/lab/scope.ts';
import { waitFor } from '../../deploy/lab/wait.ts';
import { EBB } from './cli.ts';

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

export function inTerminal(args: string[], env: NodeJS.ProcessEnv = {}) {
  const scope = new Scope();
  const command = `stty cols 110 rows 36; exec ${[process.execPath, EBB, ...args].map(quoted).join(' ')}`;
  const child = scope.spawn('script', ['-qec', command, '/dev/null'], {
    env: { PATH: process.env.PATH, HOME: scope.folder, TERM: 'xterm-256color', ...env },
  });
  let [output, seen] = ['', 0];
  child.stdout!.setEncoding('utf8').on('data', (text) => (output += text));
  return {
    exited: once(child, 'close').then(([status]) => scope.close().then(() => ({ status, output }))),
    type(keys: string) {
      seen = output.length;
      child.stdin!.write(keys);
    },
    /** Waits for text that has been drawn since the last keys. */
    shows: (pattern: RegExp) =>
      waitFor(`${pattern}`, () => pattern.test(stripVTControlCharacters(output.slice(seen))), 60_000).catch((cause) => {
        throw new Error(`The terminal was sent:\n${stripVTControlCharacters(output)}`, { cause });
      }),
  };
}
