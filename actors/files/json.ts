import { createRequire } from 'node:module';
import { CUT_SHORT, after, badAt, type Place } from './place.ts';

/** `start` is where `text` begins in its file. */
export function parseJson(text: string, start: Place): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw syntaxError(text, start);
  }
}

/** JSON.parse does not always say where, and it quotes the text, which may hold secrets. */
function syntaxError(text: string, start: Place): Error {
  const jsonc = createRequire(import.meta.url)('jsonc-parser') as typeof import('jsonc-parser');
  let found = badAt(start, 'this is not valid JSON');
  try {
    const onError: import('jsonc-parser').JSONVisitor['onError'] = (code, offset, length) => {
      const cause = jsonc
        .printParseErrorCode(code)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
      const ended = offset + length >= text.trimEnd().length && !/[\]}]/.test(text[offset] ?? '');
      const message = ended ? `the JSON ends before it is complete, ${CUT_SHORT}` : `this is not valid JSON (${cause})`;
      throw (found = badAt(after(start, text.slice(0, offset)), message));
    };
    jsonc.visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first error is the one that counts.
  }
  return found;
}
