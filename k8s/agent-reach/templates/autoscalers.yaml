{{- $mode := .Values.autoscaling.mode }}
{{- range include "reach.workloads" . | fromJson }}
{{- $target := print $.Release.Name "-" .name }}
{{- if and (ne $mode "none") (gt (int .replicas) (int .maxReplicas)) }}
  {{- fail (printf "%s has more replicas than maxReplicas." .name) }}
{{- end }}
{{- if eq $mode "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "reach.metadata" (list $ .name) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $target }} }
  minReplicaCount: {{ int .replicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  triggers:
    {{- if .cpuPercent }}
    - type: cpu
      metricType: Utilization
      metadata: { value: {{ int .cpuPercent | quote }} }
    {{- else }}
    {{- $labels := printf "namespace=%q,tier=%q" $.Release.Namespace .tier }}
    {{- with .agents }}
      {{- $labels = printf "%s,agent=~%q" $labels (join "|" . | replace "." "\\.") }}
    {{- end }}
    - type: prometheus
      metadata:
        serverAddress: {{ required "KEDA needs autoscaling.prometheusUrl." $.Values.autoscaling.prometheusUrl | quote }}
        # Several processes report the same backlog, so theirs are not added up.
        query: {{ printf "sum(max by (agent) (reach_backlog{%s}))" $labels | quote }}
        threshold: {{ int .backlogPerReplica | quote }}
        # A figure that is missing must not read as no backlog.
        ignoreNullValues: 'false'
    {{- end }}
{{- else if eq $mode "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "reach.metadata" (list $ .name) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $target }} }
  minReplicas: {{ int .replicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    {{- if .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ int .cpuPercent }} }
    {{- else }}
    - type: External
      external:
        metric:
          name: reach_backlog
          selector:
            matchLabels: { tier: {{ .tier }} }
            {{- with .agents }}
            matchExpressions:
              - { key: agent, operator: In, values: {{ toJson . }} }
            {{- end }}
        target: { type: AverageValue, averageValue: {{ int .backlogPerReplica | quote }} }
    {{- end }}
{{- end }}
{{- end }}
