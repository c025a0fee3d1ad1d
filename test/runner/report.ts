import { inspect } from 'node:util';
import { MissingProgram, Skipped } from '../support/programs.ts';
import type { Message, Outcome } from './messages.ts';

/** Resolves once the message has left, so that it arrives even if the test then spins or exits. */
export const report = (message: Message) => new Promise((resolve) => process.send!(message, resolve));

export function judge(error: unknown): { outcome: Outcome; detail: string } {
  if (error instanceof Skipped) return { outcome: 'skipped', detail: error.message };
  if (error instanceof MissingProgram) {
    return { outcome: process.env.CI === 'true' ? 'failed' : 'skipped', detail: error.message };
  }
  // An assertion's message holds its diff already; inspecting it would print both values again.
  return { outcome: 'failed', detail: error instanceof Error && 'actual' in error ? error.stack! : inspect(error) };
}
