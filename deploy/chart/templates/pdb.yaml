# Never minAvailable: with one replica, that would keep ebb's own node for ever.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "ebb.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels: {{- include "ebb.selector" . | nindent 6 }}
