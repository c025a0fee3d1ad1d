// `kubectl cluster-info dump` writes each container's log between the lists of objects.
import { BadInput } from '../../protocol/errors.ts';
import { CUT_SHORT } from './place.ts';

const START = '==== START logs for ';
/** Not at the start of a line if the log's last line is unfinished. */
const END = '==== END logs for ';
const FAREWELL = /\nCluster info dumped to [^\n]*\s*$/;
/** Longer than any marker, which a chunk may end in the middle of. */
const HELD_BACK = 64;

const lineBreaksOf = (text: string) => text.replace(/[^\n]+/g, '');

/** A line break is too common a thing to search by, so it is checked after. */
function startOfLog(text: string): number {
  let at = text.indexOf(START);
  while (at >= 0 && text[at - 1] !== '\n') at = text.indexOf(START, at + 1);
  return at;
}

/** Leaves the logs' line breaks, so that line numbers stay true. */
export async function* withoutLogs(file: string, chunks: AsyncIterable<string>): AsyncIterable<string> {
  // Outside a log, inside one, and on its closing line.
  const searches = [startOfLog, (text: string) => text.indexOf(END), (text: string) => text.indexOf('\n')];
  let [phase, text] = [0, ''];
  const pass = (length: number) => {
    const passed = text.slice(0, length);
    text = text.slice(length);
    return phase === 0 ? passed : lineBreaksOf(passed);
  };
  for await (const chunk of chunks) {
    text += chunk;
    for (let at; (at = searches[phase]!(text)) >= 0; phase = (phase + 1) % searches.length) yield pass(at);
    yield pass(Math.max(0, text.length - HELD_BACK));
  }
  if (phase === 1) throw new BadInput(`${file}: it ends inside a container's log, ${CUT_SHORT}.`);
  if (phase === 0) yield text.replace(FAREWELL, '\n');
}
