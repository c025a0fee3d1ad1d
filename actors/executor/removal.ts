// What one node of a command needs next. An effect is asked for until it is seen, so recovery is just another step.
import type { CommandRecord } from '../../protocol/command.ts';
import { INSPECTION, PATIENCE, SETTLE_MS } from './limits.ts';

export type Observed = {
  record: Pick<CommandRecord, 'phase' | 'since'>;
  /** Its claim or its node is being deleted, by ebb or by anybody else. */
  leaving: boolean;
  /** A write of its record has not been answered. */
  writing: boolean;
  /** A veto on the node, its pool or its pods. */
  veto?: string;
  replacements: 'ready' | 'booting' | { failed: string };
  /** The drain taint: `written` until the snapshot shows it, and shows it within the budget. */
  taint: 'absent' | 'written' | 'shown';
  /** Pods other than daemons and mirrors, terminating ones included unless the node has long been unreachable. */
  pods: number;
  /** When the last direct read that found no veto began. */
  inspectedAt?: number;
  /** For how long the simulator has said that its pods fit nowhere. */
  stuck?: { forMs: number; message: string };
  /** When one of its pods was last evicted, or else the phase began. */
  evictedAt: number;
  /** When something last moved that it waits for. */
  activeAt: number;
  /** It has no claim to delete: once empty it is left to its autoscaler, for this long. */
  giveBackAfterMs?: number;
};

export type Step =
  { next: 'wait' | 'start' | 'inspect' | 'drain' | 'finish' | 'delete' } | { next: 'giveBack' | 'giveUp'; why: string };

const giveBack = (why: string): Step => ({ next: 'giveBack', why });

export function step(node: Observed, now: number): Step {
  const { record, replacements, stuck } = node;
  if (node.leaving || node.writing) return { next: 'wait' };
  if (node.veto !== undefined) return giveBack(node.veto);
  // An emptied node needs its replacements no more.
  const needsRoom = record.phase === 'waiting' || node.pods > 0;
  if (needsRoom && typeof replacements === 'object') return giveBack(replacements.failed);
  if (needsRoom && stuck && stuck.forMs >= PATIENCE.stuckMs) return giveBack(stuck.message);

  if (record.phase === 'waiting') {
    if (now - node.activeAt >= PATIENCE.poolMs) return giveBack('its turn never came');
    return { next: replacements === 'ready' ? 'start' : 'wait' };
  }

  if (node.taint === 'absent') return giveBack('somebody took its taint off');
  if (record.phase === 'deleting') {
    if (node.giveBackAfterMs === undefined) return { next: 'delete' };
    if (now - record.since < node.giveBackAfterMs) return { next: 'wait' };
    return { next: 'giveUp', why: 'its autoscaler did not remove it once it was empty' };
  }
  const settled = node.taint === 'shown' && now - record.since >= SETTLE_MS;
  if (node.pods === 0 && settled) return { next: 'finish' };
  if (now - node.activeAt >= PATIENCE.stalledMs || now - node.evictedAt >= PATIENCE.slowMs) {
    return giveBack('its drain made no progress');
  }
  if (node.pods === 0) return { next: 'wait' };
  if (node.inspectedAt === undefined || now - node.inspectedAt >= INSPECTION.validMs) return { next: 'inspect' };
  return { next: node.taint === 'shown' && replacements === 'ready' ? 'drain' : 'wait' };
}
