// The cluster's part in a staged drift: it says where it stands, and puts what the others say into the snapshot.
import { ONLY } from '../../protocol/cluster/state.ts';
import { STAGE_MS, subjects } from '../../protocol/subjects.ts';
import { stageReport } from '../../workers/rules/controls/stages.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import { every } from '../runtime/every.ts';
import type { IngestOptions } from './index.ts';
import type { Ledger } from './ledger.ts';

/** A cluster that is not sure of its own state keeps silent, and so holds the later stages back. */
export async function shareStages(options: IngestOptions, ledger: Ledger, isSure: () => boolean): Promise<void> {
  const [{ cluster, bus, clock, signal }, { state }] = [options, ledger];
  let heardAt = -Infinity;

  function speak(): void {
    if (clock.now() - heardAt > STAGE_MS.silence) ledger.write({ table: 'stages', key: ONLY });
    if (!state.policy.stage || !isSure()) return;
    const report = stageReport({ state, machines: machinesOf(state), history: state.history });
    bus.publish(subjects.stage(cluster), { cluster, ...report, message: report.message.slice(0, 500) });
  }

  async function listen(): Promise<void> {
    for await (const { clusters } of bus.subscribe(subjects.stages(cluster), { signal, limit: 1 })) {
      heardAt = clock.now();
      ledger.write({ table: 'stages', key: ONLY, fact: clusters });
    }
  }

  await Promise.all([listen(), every(STAGE_MS.every, clock, signal, speak)]);
}
