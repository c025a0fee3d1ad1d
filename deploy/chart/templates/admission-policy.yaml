{{- $writes := and .Values.rbac.create (ne .Values.mode "hub") (not .Values.readOnly) }}
{{- if and $writes .Values.rbac.admissionPolicy (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
# Other ConfigMaps and Leases in kube-system carry authority, such as aws-auth.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "ebb.name" . }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps] }
      - { apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases] }
  matchConditions:
    - name: by-ebb
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "ebb.account" . }}'
  validations:
    - expression: object.metadata.name == 'kube-ebb'
      message: ebb may create only the ConfigMap and the Lease named kube-ebb
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "ebb.name" . }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
spec:
  policyName: {{ include "ebb.name" . }}
  validationActions: [Deny]
{{- end }}
