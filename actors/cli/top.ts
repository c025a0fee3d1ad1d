import { emitKeypressEvents, type Key } from 'node:readline';
import { systemClock as clock } from '../runtime/clock.ts';
import { every } from '../runtime/every.ts';
import type { TopFlags } from './flags.ts';
import { screenOf } from './report/screen.ts';
import { findServers } from './servers.ts';
import { drawFrame } from './top/frame.ts';
import { press, START, type View } from './top/keys.ts';
import { Watch } from './top/watch.ts';

const FRAME_MS = 500;
const SCREEN_IN_A_PIPE = { colour: false, columns: 120, rows: 50 };

const csi = (...codes: string[]) => codes.map((code) => `\u001b[${code}`).join('');
/** The other screen, with no cursor and no wrapping; and back. */
const [ENTER, LEAVE] = [csi('?1049h', '?25l', '?7l'), csi('?7h', '?25h', '?1049l')];

export async function top(flags: TopFlags): Promise<void> {
  const { stdin, stdout } = process;
  const watch = await Watch.open(findServers(flags));
  try {
    if (stdin.isTTY && stdout.isTTY && process.env.TERM !== 'dumb') return await interact(watch);
    await watch.firstPicture();
    stdout.write(drawFrame(watch, { ...START, still: true }, SCREEN_IN_A_PIPE, Date.now()));
  } finally {
    await watch.close();
  }
}

async function interact(watch: Watch): Promise<void> {
  const { stdin, stdout } = process;
  const quit = new AbortController();
  const view: View = { ...START };
  let shown: string[] = [];

  /** Only the lines that have changed, so that nothing flickers and a slow link keeps up. */
  function paint(): void {
    const lines = drawFrame(watch, view, screenOf(stdout), Date.now()).split('\n').slice(0, -1);
    const changes = lines.map((line, row) => (line === shown[row] ? '' : csi(`${row + 1};1H`, '2K') + line)).join('');
    if (changes) stdout.write(changes);
    shown = lines;
  }
  function onKey(_: unknown, key: Key): void {
    if (press(key, view, watch) === 'quit') quit.abort();
    else paint();
  }

  const leave = () => stdout.write(LEAVE);
  // Even a crash gives the terminal back.
  process.once('exit', leave);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => quit.abort());
  stdout.on('resize', () => (shown = [])).write(ENTER);
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on('keypress', onKey);
  try {
    await every(FRAME_MS, clock, quit.signal, paint);
  } finally {
    stdin.off('keypress', onKey).setRawMode(false).pause();
    process.off('exit', leave);
    leave();
  }
}
