// One line on a terminal that says what a slow command is busy with.
import { elastic, render, screenOf } from './report/screen.ts';

const [QUIET_MS, FRAME_MS] = [700, 100];
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\u001b[K';

/** Shows what `describe` returns, until the function that it gives back is called. A quick command shows nothing. */
export function showProgress(describe: () => string, stream = process.stderr): () => void {
  if (!stream.isTTY || process.env.TERM === 'dumb') return () => {};
  const began = performance.now();
  let frames = 0;
  const timer = setInterval(() => {
    const ms = performance.now() - began;
    if (ms < QUIET_MS) return;
    const line = elastic(`${SPINNER[frames++ % SPINNER.length]} ${describe()} (${Math.round(ms / 1000)} s)`);
    // The cursor goes back to the margin, so that any other message overwrites the line.
    stream.write(`${CLEAR_LINE}${render([[[line]]], screenOf(stream)).trimEnd()}\r`);
  }, FRAME_MS);
  return () => {
    clearInterval(timer);
    if (frames > 0) stream.write(CLEAR_LINE);
  };
}
