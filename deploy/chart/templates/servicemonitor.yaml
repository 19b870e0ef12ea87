{{- if .Values.serviceMonitor.enabled }}
{{- $monitor := .Values.serviceMonitor }}
{{- /* `helm upgrade --reuse-values` from an older chart leaves it unset. */}}
{{- $apiVersion := $monitor.apiVersion | default "monitoring.coreos.com/v1" }}
apiVersion: {{ $apiVersion }}
kind: ServiceMonitor
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ $monitor.namespace | default .Release.Namespace | quote }}
  labels: {{- include "lbdrift.labels" (list . $monitor.additionalLabels) | nindent 4 }}
  {{- with $monitor.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if hasPrefix "azmonitoring." $apiVersion }}
  # The limits of Azure Monitor, which its own templates set.
  labelLimit: 63
  labelNameLengthLimit: 511
  labelValueLengthLimit: 1023
  {{- end }}
  namespaceSelector:
    matchNames: [{{ quote .Release.Namespace }}]
  selector:
    matchLabels: {{- include "lbdrift.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      # Without this, `namespace` and `service` would name lbdrift, not the Service that drifted.
      honorLabels: true
      {{- range $field, $value := pick $monitor "interval" "scrapeTimeout" "relabelings" "metricRelabelings" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
