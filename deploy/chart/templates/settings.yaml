apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ebb.name" . }}-settings
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
data:
  ebb.yaml: {{ merge (deepCopy .Values.config) (dict "version" 1) | toYaml | quote }}
{{- with .Values.prices }}
# As bytes, since a spreadsheet may have saved them in any encoding.
binaryData:
  prices: {{ b64enc . }}
{{- end }}
