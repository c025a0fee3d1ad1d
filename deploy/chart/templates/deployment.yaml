{{- $nats := .Values.nats }}
{{- $shared := ne .Values.mode "standalone" }}
{{- $hasAddress := or $nats.url $nats.urlSecret }}
{{- $onlyPlans := and (eq .Values.mode "hub") (not .Values.kubeconfigSecret) }}
{{- if and $shared (not $hasAddress) }}
{{- fail "A hub or an agent needs the fleet's NATS. Set nats.url or nats.urlSecret." }}
{{- else if and $hasAddress (not $shared) }}
{{- fail "A standalone ebb has a NATS server of its own. Set mode to agent or hub, or leave nats out." }}
{{- else if and (eq .Values.mode "agent") (not .Values.clusterName) }}
{{- fail "An agent needs a name in the fleet. Set clusterName." }}
{{- else if and .Values.kubeconfigSecret (ne .Values.mode "hub") }}
{{- fail "Only a hub serves other clusters. Set mode to hub, or leave kubeconfigSecret out." }}
{{- else if and $onlyPlans (or .Values.readOnly .Values.config .Values.prices) }}
{{- fail "Agents act on a hub's plans, with their own settings. Set readOnly, config and prices on each agent, and leave them out here." }}
{{- end }}
{{- $secrets := dict "creds" $nats.credsSecret "ca" $nats.caSecret "tls" $nats.tlsSecret "kubeconfigs" .Values.kubeconfigSecret }}
{{- $files := dict
  "creds" (dict "EBB_NATS_CREDS" "nats.creds")
  "ca" (dict "EBB_NATS_CA" "ca.crt")
  "tls" (dict "EBB_NATS_CERT" "tls.crt" "EBB_NATS_KEY" "tls.key")
  "kubeconfigs" (dict "EBB_KUBECONFIG_DIR" "") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "ebb.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ebb.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "ebb.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "ebb.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # ebb reloads the rest of its configuration, and a restart would undo what is in flight.
        checksum/settings: {{ list (b64enc .Values.prices) .Values.config.namespace .Values.config.catalog | toJson | sha256sum | quote }}
        # Or its own scratch volume would keep ebb from draining a plain node.
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "ebb.account" . | quote }}
      automountServiceAccountToken: {{ ne .Values.mode "hub" }}
      # A Service named ebb-nats would otherwise set variables that look like ebb's own.
      enableServiceLinks: false
      # The executor has 20 s to take its taints off, and the other processes stop after it.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ebb
          {{- with .Values.image }}
          image: {{ ternary (print .repository "@" .digest) (print .repository ":" (.tag | default $.Chart.AppVersion)) (ne .digest "") | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - run
            - --workers={{ .Values.workers }}
            - --log-level={{ .Values.logLevel }}
            {{- if eq .Values.mode "agent" }}
            - --roles=ingest,executor
            {{- else if $onlyPlans }}
            - --roles=selectors,monitor
            {{- end }}
            {{- if and .Values.clusterName (ne .Values.mode "hub") }}
            - {{ print "--cluster-name=" .Values.clusterName | quote }}
            {{- end }}
            {{- if .Values.readOnly }}
            - --dry-run
            {{- end }}
          # Variables, so that `kubectl exec … -- ebb status` and the other commands have them too.
          env:
            - { name: EBB_LISTEN, value: '*:{{ .Values.metrics.port }}' }
            - { name: EBB_CONFIG, value: /etc/ebb/settings/ebb.yaml }
            {{- if .Values.prices }}
            - { name: EBB_CATALOG, value: /etc/ebb/settings/prices }
            {{- end }}
            {{- if $nats.urlSecret }}
            - { name: EBB_NATS, valueFrom: { secretKeyRef: { name: {{ quote $nats.urlSecret }}, key: url } } }
            {{- else if $nats.url }}
            - { name: EBB_NATS, value: {{ quote $nats.url }} }
            {{- end }}
            {{- range $volume, $secret := $secrets }}
            {{- range $variable, $file := ternary (index $files $volume) dict (ne $secret "") }}
            - { name: {{ $variable }}, value: /etc/ebb/{{ $volume }}/{{ $file }} }
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: {{ .Values.metrics.port }} }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          # Slow to give up: a kill in mid-drain leaves the taints to a successor.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: settings, mountPath: /etc/ebb/settings, readOnly: true }
            {{- range $volume, $secret := $secrets }}
            {{- if $secret }}
            - { name: {{ $volume }}, mountPath: /etc/ebb/{{ $volume }}, readOnly: true }
            {{- end }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 256Mi } }
        - { name: settings, configMap: { name: {{ include "ebb.name" . }}-settings } }
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - { name: {{ $volume }}, secret: { secretName: {{ quote $secret }}, defaultMode: 288 } }
        {{- end }}
        {{- end }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      # Preferred only: a required rule could leave ebb's successor with no node.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "ebb.selector" . | nindent 20 }}
      {{- end }}
