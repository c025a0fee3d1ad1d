// Each safeguard, as the edits that take it out: a file, text that it holds once, and what to put in its place.
const executor = (file, from, to) => [`actors/executor/${file}.ts`, from, to];
const worker = (file, from, to) => [`workers/${file}.ts`, from, to];

export const SAFEGUARDS = {
  '1 only adopted, fenced pools': [worker('rules/vetoes', '!(pool.adopted && pool.fenced)', 'false')],
  '1 a dry run writes nothing': [executor('index', 'if (dryRun) {', 'if (false) {')],
  '2 replacements are Ready first': [
    executor('replacements', "all.includes('booting') ? 'booting' : 'ready'", "'ready'"),
  ],
  '2 the simulator chooses the evictions': [
    executor('drain', 'answer.evict.flatMap(({ pod }) => offered.get(pod) ?? [])', '[...offered.values()]'),
  ],
  '2 unseen evictions keep their room': [executor('term', 'evicted: this.evictions.recent', 'evicted: []')],
  '2 unbound pods fit wherever the others land': [worker('checks/evict', 'together.admit(pod.cls)', 'true')],
  '2 a node outlives its terminating pods': [
    executor('api', "pod.shape.role === 'workload';", "pod.shape.role === 'workload' && !pod.terminating;"),
  ],
  '2 a pending pod keeps its place on a marked node': [
    worker('world/in-flight', 'if (failed.length === 0) return;', 'return;'),
  ],
  '3 pods are read again before evictions': [executor('removals', 'watch.veto ??= vetoOf(', 'void (')],
  '3 all is read again before the delete': [executor('removals', '!(await this.#inspect(removal, watch)) || ', '')],
  '3 opt-outs of pods': [worker('rules/vetoes', 'optOut && now < optOut.until', 'false')],
  '3 opt-outs of nodes': [worker('rules/vetoes', 'if (node.optOut)', 'if (false)')],
  '3 a pod with no controller': [worker('rules/vetoes', 'if (!shape.owner)', 'if (false)')],
  '3 the budget': [worker('rules/budgets', 'return holders.size + (holders.has(machine) ? 0 : 1) <=', 'return 1 <=')],
  '3 a taint is shown within the budget': [executor('removals', 'places.take(removal, removal.record.reason)', 'true')],
  '3 unseen taints hold their place': [executor('view', 'machinesOf(state, unseen.records)', 'machinesOf(state)')],
  '3 a successor catches up first': [executor('loop', 'let caughtUp = false', 'let caughtUp = true')],
  '3 taints are written on one version only': [executor('api', 'metadata: { ...metadata, ', 'metadata: { ')],
  '4 a quarter at a time': [executor('pacing', 'const limit = mostUnavailable(wanted)', 'const limit = wanted')],
  '4 unseen evictions count as unavailable': [
    executor('pacing', '!pod.terminating && !pace.isEvicted(pod)', '!pod.terminating'),
    executor('pacing', 'const owed = pace.owed(workload)', 'const owed = 0'),
  ],
  '5 launches save a tenth': [worker('rules/saving', '(removed * 9) / 10', 'removed * 2')],
  '5 the rest of a command pays for its launches': [executor('replacements', 'if (!kept) return', 'return')],
  '6 writes stop with the Lease': [executor('lease', 'age >= 0 && age < LEASE.actForMs', 'age < Infinity')],
  '6 nothing is done on a stale snapshot': [['actors/runtime/replica.ts', 'this.#silentMs() > STALE_MS', 'false']],
  "6 another scheduler's pod": [worker('rules/vetoes', 'if (shape.unforecastable)', 'if (false)')],
  '7 idle replacements are removed': [executor('loop', 'orphans.reconcile(view);', '')],
  '7 marks come off': [executor('marks', 'marked === isMarked(latest) && !stray', '!marked || isMarked(latest)')],
  '7 an unanswered write is looked up': [executor('loop', 'settleDoubts(term, view);', '')],
};
