# standalone: every role for this cluster, on a private NATS server inside the pod.
# agent:      watches and changes this cluster, and dials out to the fleet's NATS.
# hub:        plans and monitors for the fleet. It has no rights in this cluster.
mode: standalone

# Decide and report only. The account then gets no right to write.
readOnly: false

# This cluster's name in reports and metrics. An agent needs one.
clusterName: ''

# No image is published: build the Dockerfile, and name yours here.
image:
  repository: kube-ebb
  # Default: the chart's appVersion.
  tag: ''
  # Takes the place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One acts on a cluster at a time, and another takes over when it goes.
replicas: 1

# ebb's configuration, as in docs/configuration.md.
config: {}
# The text of a price list, best given with --set-file. For an address, use config.catalog.
prices: ''

# The fleet's NATS, for a hub or an agent. Each …Secret names a Secret in the release's namespace.
nats:
  url: ''
  # Key `url`: an address with a user and password in it, in place of the one above.
  urlSecret: ''
  # Key `nats.creds`.
  credsSecret: ''
  # Key `ca.crt`: the authority of the server's certificate.
  caSecret: ''
  # Keys `tls.crt` and `tls.key`: a client certificate.
  tlsSecret: ''

# For a hub that serves clusters itself: a Secret with one kubeconfig for each, under the cluster's name.
# It then plans for those alone, so agents need a second hub without it.
kubeconfigSecret: ''

serviceAccount:
  create: true
  # Default: the release's full name.
  name: ''
  annotations: {}

rbac:
  create: true
  # Where Deployments may ask for a surge, besides config.surgeNamespaces. ebb may patch pods there.
  surgeNamespaces: []
  # Kubernetes 1.30 and later: a policy that lets ebb create no ConfigMap or Lease but its own, which RBAC cannot say.
  admissionPolicy: true

metrics:
  port: 8080
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for the dashboard sidecar of Grafana's chart.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: '1'

logLevel: info
# Simulation threads.
workers: 2

resources:
  requests:
    cpu: 250m
    memory: 768Mi

priorityClassName: ''
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Default: replicas prefer different nodes.
affinity: {}
podAnnotations: {}
podLabels: {}
extraEnv: []
