{{/* Every tier and pool, by the name of its Deployment, with the defaults filled in. */}}
{{- define "reach.workloads" -}}
{{- $all := dict }}
{{- range $tier, $own := .Values.tiers }}
  {{- $_ := set $all $tier (merge (dict "tier" $tier) (deepCopy $own)) }}
{{- end }}
{{- range $pool, $own := .Values.pools | default (dict "all" dict) }}
  {{- $_ := set $all (print "pool-" $pool) (merge (dict "tier" "executor-host") (deepCopy $own)) }}
{{- end }}
{{- range $name, $own := $all }}
  {{- $base := merge (dict "name" $name "servers" $.Values.secrets.servers) (deepCopy $.Values.defaults) }}
  {{- $_ := set $all $name (mergeOverwrite $base $own) }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "reach.labels" -}}
app.kubernetes.io/name: agent-reach
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . | quote }}
{{- end }}

{{- define "reach.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "reach.labels" . | nindent 2 }}
{{- end }}

{{- define "reach.env" -}}
{{- range $name, $value := . }}
- name: {{ $name | quote }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}

{{- define "reach.pod" -}}
automountServiceAccountToken: false
# A Service named reach would otherwise set REACH_PORT.
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "reach.container" -}}
name: reach
image: {{ .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}
