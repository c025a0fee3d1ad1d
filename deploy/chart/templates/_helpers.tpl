{{- define "ebb.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "ebb.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ebb.labels" -}}
{{ include "ebb.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "ebb.account" -}}
{{- .Values.serviceAccount.name | default (include "ebb.name" .) -}}
{{- end }}

{{/* Not the release's: `ebb plan` and a second ebb must find the Lease and the pauses without being told. */}}
{{- define "ebb.stateNamespace" -}}
{{- .Values.config.namespace | default "kube-system" -}}
{{- end }}

{{/* A role and its binding. Takes the chart's `root`, a `suffix`, the `rules` and, unless it spans the cluster, a `namespace`. */}}
{{- define "ebb.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") -}}
{{- $name := printf "%s-%s" (include "ebb.name" .root) .suffix -}}
{{- range $each := list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $each }}
metadata:
  name: {{ $name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "ebb.labels" $.root | nindent 4 }}
{{- if eq $each $kind }}
rules: {{- toYaml $.rules | nindent 2 }}
{{- else }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "ebb.account" $.root | quote }}, namespace: {{ quote $.root.Release.Namespace }} }
{{- end }}
{{- end }}
{{- end }}
