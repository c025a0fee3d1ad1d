import { setMaxListeners } from 'node:events';

const ENDED = new DOMException('This operation was aborted', 'AbortError');

/** A scope whose signal aborts with its parent's, or when `work` ends, so that nothing started in it outlives it. */
export async function scoped<T>(work: (signal: AbortSignal) => Promise<T>, parent?: AbortSignal): Promise<T> {
  const scope = new AbortController();
  // With no reason given, every scope would end by making an exception and its stack trace.
  const end = () => scope.abort(ENDED);
  setMaxListeners(0, scope.signal);
  if (parent?.aborted) end();
  parent?.addEventListener('abort', end);
  try {
    return await work(scope.signal);
  } finally {
    parent?.removeEventListener('abort', end);
    end();
  }
}
