apiVersion: v1
kind: Service
metadata: {{- include "reach.metadata" (list . "gateway") | nindent 2 }}
spec:
  selector: {{- include "reach.labels" (list . "gateway") | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
