{{- if .Values.serviceMonitor.enabled }}
{{- $monitor := .Values.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ $monitor.namespace | default .Release.Namespace | quote }}
  labels: {{- include "lbdrift.labels" (list . $monitor.additionalLabels) | nindent 4 }}
  {{- with $monitor.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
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
