{{- $rules := .Values.networkPolicy }}
{{- if $rules.enabled }}
{{- $bus := concat $rules.kafka $rules.redis $rules.dns $rules.collector }}
{{- /* Triggers and tools may be anywhere, so the gateway and the tool-proxy may connect to anything. */}}
{{- $anywhere := list dict }}
{{- $egress := dict "executor-host" $bus "router" (concat $bus $rules.postgres) "gateway" $anywhere "tool-proxy" $anywhere }}
{{- range include "reach.workloads" . | fromJson }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "reach.metadata" (list $ .name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "reach.labels" (list $ .name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if eq .tier "gateway" }}
  ingress:
    - ports: [{ port: http }]
  {{- else if $rules.scrapers }}
  ingress:
    - ports: [{ port: http }]
      from: {{ toJson $rules.scrapers }}
  {{- end }}
  egress: {{ get $egress .tier | default list | toJson }}
{{- end }}
{{- end }}
