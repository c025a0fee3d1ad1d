{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "ebb.account" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if and .Values.rbac.create (ne .Values.mode "hub") }}
{{- $rules := .Files.Get "rules.yaml" | fromYaml }}
{{- $own := include "ebb.stateNamespace" . }}
{{- range $use := ternary (list "read") (list "read" "act") .Values.readOnly }}
{{- include "ebb.grant" (dict "root" $ "suffix" $use "rules" (index $rules $use "cluster")) }}
{{- include "ebb.grant" (dict "root" $ "suffix" $use "rules" (index $rules $use "own") "namespace" $own) }}
{{- end }}
{{- if not .Values.readOnly }}
{{- range concat .Values.rbac.surgeNamespaces (.Values.config.surgeNamespaces | default list) | uniq }}
{{- include "ebb.grant" (dict "root" $ "suffix" "surge" "rules" $rules.surge "namespace" .) }}
{{- end }}
{{- end }}
{{- end }}
