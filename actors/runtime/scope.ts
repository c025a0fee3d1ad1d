import { setMaxListeners } from 'node:events';

/** A scope whose signal aborts with its parent's, or when `work` ends, so that nothing started in it outlives it. */
export async function scoped<T>(work: (signal: AbortSignal) => Promise<T>, parent?: AbortSignal): Promise<T> {
  const scope = new AbortController();
  const end = () => scope.abort();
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
