{{- $secrets := .Values.secrets }}
{{- range include "reach.workloads" . | fromJson }}
{{- $id := list $ .name }}
{{- $isPool := eq .tier "executor-host" }}
{{- if and $isPool (has .servers (list $secrets.ledger $secrets.admin $secrets.tools.name $secrets.triggers.name)) }}
  {{- fail (printf "%s would get the Secret %s, which executors must not see. Give the Kafka and Redis logins a Secret of their own." .name .servers) }}
{{- end }}
{{- $mounted := get (dict "tool-proxy" $secrets.tools "gateway" $secrets.triggers) .tier | default dict }}
{{- $keys := get $mounted "keys" | default list }}
{{- $env := mergeOverwrite (deepCopy $.Values.env) .env (dict "REACH_HOST" "0.0.0.0" "REACH_PORT" "8080") }}
{{- range $keys }}
  {{- $_ := set $env (print . "_FILE") (print "/run/secrets/reach/" .) }}
{{- end }}
{{- if $isPool }}
  {{- /* These win over envFrom, in case the servers' Secret has them too. */}}
  {{- range list "REACH_DATABASE_URL" "REACH_SIGNING_KEY" "REACH_ADMIN_KEY" }}
    {{- $_ := set $env . "" }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reach.metadata" $id | nindent 2 }}
spec:
  {{- if eq $.Values.autoscaling.mode "none" }}
  replicas: {{ int .replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- include "reach.labels" $id | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reach.labels" $id | nindent 8 }}
      annotations: {{ merge .podAnnotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080") | toJson }}
    spec:
      {{- include "reach.pod" $ | nindent 6 }}
      terminationGracePeriodSeconds: {{ add 30 (div (add (int64 $.Values.drainMs) 999) 1000) }}
      {{- if eq .tier "tool-proxy" }}
      # The pause container then reaps what shell tools leave behind.
      shareProcessNamespace: true
      {{- end }}
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "reach.labels" $id | nindent 14 }}
      containers:
        - {{- include "reach.container" $ | nindent 10 }}
          args:
            - start
            - {{ .tier }}
            {{- with .agents }}
            - {{ print "--agents=" (join "," .) | quote }}
            {{- end }}
          env: {{- include "reach.env" $env | nindent 12 }}
          envFrom:
            - secretRef: { name: {{ quote .servers }} }
            {{- if not $isPool }}
            - secretRef: { name: {{ quote $secrets.ledger }} }
            {{- end }}
            {{- if eq .tier "gateway" }}
            - secretRef: { name: {{ quote $secrets.admin }} }
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq .tier "gateway" }}
          # Requests keep coming until every node has heard that the pod is going.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          resources: {{ toJson .resources }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $keys }}
            - { name: secrets, mountPath: /run/secrets/reach, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $keys }}
        - name: secrets
          secret: { secretName: {{ quote $mounted.name }}, defaultMode: 288 }
        {{- end }}
{{- end }}
