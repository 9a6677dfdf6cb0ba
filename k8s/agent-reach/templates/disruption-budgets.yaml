{{- range include "reach.workloads" . | fromJson }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "reach.metadata" (list $ .name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "reach.labels" (list $ .name) | nindent 6 }}
{{- end }}
