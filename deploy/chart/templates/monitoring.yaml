apiVersion: v1
kind: Service
metadata:
  name: {{ include "ebb.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
spec:
  selector: {{- include "ebb.selector" . | nindent 4 }}
  # A replica that has lost NATS is not ready, and that is when its metrics matter.
  publishNotReadyAddresses: true
  ports:
    - { name: http, port: {{ .Values.metrics.port }}, targetPort: http }
{{- with .Values.metrics }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "ebb.name" $ }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- merge (include "ebb.labels" $ | fromYaml) .serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "ebb.selector" $ | nindent 6 }}
  endpoints:
    # `cluster` names the cluster that a series is about, not the one that the hub runs in.
    - { port: http, honorLabels: true }
{{- end }}
{{- if .prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "ebb.name" $ }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- merge (include "ebb.labels" $ | fromYaml) .prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- $.Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ebb.name" $ }}-dashboard
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- merge (include "ebb.labels" $ | fromYaml) .dashboard.labels | toYaml | nindent 4 }}
data:
  kube-ebb.json: {{ $.Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
