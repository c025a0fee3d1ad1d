// `kubectl cluster-info dump` writes each container's log between the lists of objects.
import { BadInput } from '../../protocol/errors.ts';
import { CUT_SHORT } from './place.ts';

const START = '\n==== START logs for ';
/** Not at the start of a line if the log's last line is unfinished. */
const END = '==== END logs for ';
const FAREWELL = /\nCluster info dumped to [^\n]*\s*$/;
/** Longer than any marker, which a chunk may end in the middle of. */
const HELD_BACK = 64;

const lineBreaksOf = (text: string) => text.replace(/[^\n]+/g, '');

/** Leaves the logs' line breaks, so that line numbers stay true. */
export async function* withoutLogs(file: string, chunks: AsyncIterable<string>): AsyncIterable<string> {
  const awaited = [START, END, '\n'];
  let [phase, text] = [0, ''];
  const pass = (length: number) => {
    const passed = text.slice(0, length);
    text = text.slice(length);
    return phase === 0 ? passed : lineBreaksOf(passed);
  };
  for await (const chunk of chunks) {
    text += chunk;
    for (let at; (at = text.indexOf(awaited[phase]!)) >= 0; phase = (phase + 1) % awaited.length) yield pass(at);
    yield pass(Math.max(0, text.length - HELD_BACK));
  }
  if (awaited[phase] === END) throw new BadInput(`${file}: it ends inside a container's log, ${CUT_SHORT}.`);
  if (phase === 0) yield text.replace(FAREWELL, '\n');
}
