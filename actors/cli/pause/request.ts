import type { Pause, PauseAnswer } from '../../../protocol/pause.ts';

export type Request = { action: 'pause' | 'resume'; pool: string | undefined; message: string | undefined };

/** What became of a request in one cluster. */
export type Outcome = Omit<PauseAnswer, 'id'> & { lifted?: Pause[] };

export const failure =
  (cluster: string) =>
  ({ message }: Error): Outcome => ({ cluster, outcome: 'failed', message, active: [] });
