{{- if .Values.migration.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "reach.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {{- include "reach.labels" (list . "migrate") | nindent 8 }}
    spec:
      {{- include "reach.pod" . | nindent 6 }}
      restartPolicy: Never
      nodeSelector: {{ toJson .Values.defaults.nodeSelector }}
      tolerations: {{ toJson .Values.defaults.tolerations }}
      containers:
        - {{- include "reach.container" . | nindent 10 }}
          args: [migrate]
          env: {{- include "reach.env" (mergeOverwrite (deepCopy .Values.env) .Values.defaults.env) | nindent 12 }}
          envFrom:
            - secretRef: { name: {{ quote .Values.secrets.ledger }} }
          resources: {{ toJson .Values.defaults.resources }}
{{- end }}
