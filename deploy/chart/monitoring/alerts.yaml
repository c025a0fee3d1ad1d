# Every replica with the monitor role exports every cluster, so each rule first takes the `max by (cluster)`.
groups:
  - name: kube-ebb
    rules:
      - alert: EbbAbsent
        expr: absent(ebb_nats_connected) or absent(ebb_cluster_up) and on () count(last_over_time(ebb_cluster_up[1d]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: ebb or its hub is not running, or is not scraped.
          description: Nobody consolidates adopted pools, and taints may be left. Start ebb, or run `ebb release POOL`.

      - alert: EbbClusterDown
        expr: max by (cluster) (ebb_cluster_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: ebb is not at work in {{ $labels.cluster }}.
          description: Karpenter stays fenced out of its adopted pools meanwhile. `ebb status` and `ebb doctor` say why.

      - alert: EbbNatsUnreachable
        expr: ebb_nats_connected == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot reach NATS.'
          description: It starts nothing, and has undone what was under way.

      - alert: EbbFenceMissing
        expr: max by (cluster, pool) (ebb_pool_adopted - ebb_pool_fenced) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Pool {{ $labels.pool }} in {{ $labels.cluster }} is adopted, but no longer fences Karpenter out.
          description: ebb leaves it alone. Run `ebb adopt` again, and put the change in the pool's manifest.

      - alert: EbbHalted
        expr: max by (cluster) (ebb_pauses{by="ebb"}) > 0
        labels: { severity: warning }
        annotations:
          summary: ebb has halted in {{ $labels.cluster }}.
          description: '`ebb status` says why. It waits for `ebb resume`.'

      - alert: EbbLeftPaused
        expr: max by (cluster) (ebb_pauses{by!="ebb"}) > 0
        for: 1d
        labels: { severity: info }
        annotations:
          summary: ebb has been paused in {{ $labels.cluster }} for a day.
          description: Karpenter still deletes nodes at their expiry, with no budget. `ebb resume` lifts the pause.

      - alert: EbbRemovalStuck
        expr: max by (cluster, phase) (ebb_oldest_in_flight_seconds{phase!="waiting"}) > 7200
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A node in {{ $labels.cluster }} has been {{ $labels.phase }} for two hours.
          description: It holds a place in its pool's budget. `ebb status` names it.

      - alert: EbbGivingNodesBack
        expr: |
          max by (cluster) (sum by (cluster, instance) (increase(ebb_nodes_given_back_total[1h]))) >= 5
          unless max by (cluster) (increase(ebb_nodes_removed_total[1h])) > 0
          unless max by (cluster) (max_over_time(ebb_pauses[1h])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: In {{ $labels.cluster }}, ebb keeps starting on nodes and removes none.
          description: '`ebb events` says why each was given back.'

      - alert: EbbPodsUnplaced
        expr: max by (cluster) (increase(ebb_unplaced_pods_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: An expired node in {{ $labels.cluster }} is going although some of its pods fit nowhere.
          description: They will be Pending until there is room. `ebb events` names them.
