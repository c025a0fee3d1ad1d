// Each safeguard, as the edits that take it out: a file, text that it holds once, and what stands in for the «expression».
const edit = (file, place, otherwise) => ({ file: `${file}.ts`, place, otherwise });
const executor = (file, ...change) => edit(`actors/executor/${file}`, ...change);
const worker = (file, ...change) => edit(`workers/${file}`, ...change);

export const SAFEGUARDS = {
  '1 only adopted, fenced pools': [worker('rules/vetoes', '«(pool.adopted && pool.fenced)» ||', 'true')],
  '1 a dry run writes nothing': [executor('index', 'if («dryRun») {', 'false')],
  '2 replacements are Ready first': [executor('replacements', "«all.includes('booting')»", 'false')],
  '2 the simulator chooses the evictions': [
    executor('drain', '«answer.evict.flatMap(({ pod }) => offered.get(pod) ?? [])»', '[...offered.values()]'),
  ],
  '2 unseen evictions keep their room': [executor('term', 'evicted: «this.evictions.recent»', '[]')],
  '2 unbound pods fit wherever the others land': [worker('checks/evict', '«together.admit(pod.cls)»', 'true')],
  '2 a node outlives its terminating pods': [
    executor('api', "«pod.shape.role === 'workload'»;", "pod.shape.role === 'workload' && !pod.terminating"),
  ],
  '2 a pending pod keeps its place on a marked node': [
    worker('world/in-flight', 'if («failed.length === 0») return;', 'true'),
  ],
  '3 pods are read again before evictions': [
    executor('removals', '«vetoOf({ ...removal, node, claim, pool }, pods, view)»', 'undefined'),
  ],
  '3 all is read again before the delete': [
    executor('removals', '«!(await this.#inspect(removal, watch))» || ', 'false'),
  ],
  '3 opt-outs of pods': [worker('rules/vetoes', '«optOut && now < optOut.until»', 'false')],
  '3 opt-outs of nodes': [worker('rules/vetoes', 'if («node.optOut»)', 'false')],
  '3 a pod with no controller': [worker('rules/vetoes', 'if («!shape.owner»)', 'false')],
  '3 a pause': [edit('protocol/pause', 'return «pause» && {', 'undefined')],
  '3 the budget': [worker('rules/budgets', '«holders.size + (holders.has(machine) ? 0 : 1)»', '1')],
  '3 a taint is shown within the budget': [
    executor('removals', '«places.take(removal, removal.record.reason)»', 'true'),
  ],
  '3 unseen taints hold their place': [executor('view', 'machinesOf(state, «unseen.records»)', '{}')],
  '3 a successor catches up first': [executor('loop', 'let caughtUp = «false»', 'true')],
  '3 taints are written on one version only': [executor('api', 'metadata: { ...«metadata», ', '{}')],
  '4 a quarter at a time': [executor('pacing', 'const limit = «mostUnavailable(wanted)»', 'wanted')],
  '4 unseen evictions count as unavailable': [
    executor('pacing', '!pod.terminating && «!pace.isEvicted(pod)»', 'true'),
    executor('pacing', 'const owed = «pace.owed(workload)»', '0'),
  ],
  '4 a give-back is noted first': [executor('removals', "if («record.phase !== 'waiting'») await", 'false')],
  '4 a stop notes what it gives back': [executor('undo', 'if («begun.length === 0») return;', 'true')],
  '5 launches save a tenth': [
    worker('rules/saving', '«(removed * 9) / 10»', 'removed'),
    worker('rules/saving', '«100 - percent»', '100'),
  ],
  '5 the rest of a command pays for its launches': [executor('replacements', 'if («!kept») return', 'true')],
  '6 writes stop with the Lease': [executor('lease', '«age >= 0 && age < LEASE.actForMs»', 'age < Infinity')],
  '6 nothing is done on a stale snapshot': [edit('actors/runtime/replica', '«this.#silentMs() > STALE_MS»', 'false')],
  "6 another scheduler's pod": [worker('rules/vetoes', 'if («shape.unforecastable»)', 'false')],
  '7 idle replacements are removed': [executor('loop', '«orphans.reconcile(view)»;', 'undefined')],
  '7 marks come off': [executor('marks', '«closed !== undefined» ||', 'closed !== undefined || isMarked(latest)')],
  '7 an unanswered write is looked up': [executor('loop', '«settleDoubts(term, view)»;', 'undefined')],
};
