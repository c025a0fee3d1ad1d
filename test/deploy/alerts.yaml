# For `promtool test rules`. Two replicas export each cluster, and must raise one alert between them.
rule_files: [../../deploy/chart/monitoring/alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: 'ebb_nats_connected{instance="a"}', values: 1x300 }
      - { series: 'ebb_nats_connected{instance="b"}', values: 0x300 }
      - { series: 'ebb_cluster_up{cluster="well",instance="a"}', values: 1x300 }
      - { series: 'ebb_cluster_up{cluster="well",instance="b"}', values: 0x300 }
      - { series: 'ebb_cluster_up{cluster="ill",instance="a"}', values: 0x300 }
      - { series: 'ebb_cluster_up{cluster="ill",instance="b"}', values: 0x300 }
      - { series: 'ebb_pool_adopted{cluster="ill",pool="p"}', values: 1x300 }
      - { series: 'ebb_pool_fenced{cluster="ill",pool="p"}', values: 0x300 }
      - { series: 'ebb_pool_adopted{cluster="well",pool="p"}', values: 0x300 }
      - { series: 'ebb_pool_fenced{cluster="well",pool="p"}', values: 1x300 }
      - { series: 'ebb_pauses{cluster="held",by="ebb"}', values: 1x300 }
      - { series: 'ebb_pauses{cluster="held",by="user"}', values: 1x300 }
      - { series: 'ebb_pauses{cluster="ill",by="user"}', values: 0x300 }
      - { series: 'ebb_oldest_in_flight_seconds{cluster="ill",phase="deleting"}', values: 0+300x300 }
      - { series: 'ebb_oldest_in_flight_seconds{cluster="well",phase="waiting"}', values: 0+300x300 }
      - { series: 'ebb_nodes_given_back_total{cluster="ill"}', values: 0+1x300 }
      - { series: 'ebb_nodes_given_back_total{cluster="held"}', values: 0+1x300 }
      - { series: 'ebb_nodes_given_back_total{cluster="well"}', values: 0+1x300 }
      - { series: 'ebb_nodes_removed_total{cluster="well"}', values: 0+1x300 }
      - { series: 'ebb_unplaced_pods_total{cluster="ill"}', values: 0+1x300 }
      - { series: 'ebb_unplaced_pods_total{cluster="well"}', values: 3x300 }
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 1470m
        exp_samples:
          - { labels: '{alertname="EbbNatsUnreachable"}', value: 1 }
          - { labels: '{alertname="EbbClusterDown",cluster="ill"}', value: 1 }
          - { labels: '{alertname="EbbFenceMissing",cluster="ill"}', value: 1 }
          - { labels: '{alertname="EbbHalted",cluster="held"}', value: 1 }
          - { labels: '{alertname="EbbLeftPaused",cluster="held"}', value: 1 }
          - { labels: '{alertname="EbbRemovalStuck",cluster="ill"}', value: 1 }
          - { labels: '{alertname="EbbGivingNodesBack",cluster="ill"}', value: 1 }
          - { labels: '{alertname="EbbPodsUnplaced",cluster="ill"}', value: 1 }

  # The hub goes, and an agent is still scraped.
  - interval: 5m
    input_series:
      - { series: 'ebb_nats_connected{instance="agent"}', values: 1x12 }
      - { series: 'ebb_cluster_up{cluster="well"}', values: 1x3 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 15m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples: [{ labels: '{alertname="EbbAbsent"}', value: 1 }]
