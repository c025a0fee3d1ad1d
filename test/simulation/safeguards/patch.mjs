// Imported before tsx, this hands it source text with the edits in $EBB_EDITS made. No file is changed.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  const loaded = await next(url, context);
  const edits = JSON.parse(process.env.EBB_EDITS).filter(([file]) => url.endsWith(`/${file}`));
  if (edits.length === 0) return loaded;
  return { ...loaded, source: edits.reduce((text, [, from, to]) => text.replace(from, to), String(loaded.source)) };
}
