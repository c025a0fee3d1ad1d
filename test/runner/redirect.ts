import type { ResolveHook } from 'node:module';

const guarded = new URL('./guarded-uvu.ts', import.meta.url).href;

/** Hands test files the guarded uvu when they import `uvu`. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier === 'uvu' && !context.parentURL?.startsWith(guarded) ? guarded : specifier, context);
