{{- with .Values.baseline }}
{{- if gt (len .) 1000000 }}
{{- fail "baseline: a ConfigMap holds at most 1 MB; the guide to accepting findings says how to shorten the report" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-baseline" (include "lbdrift.fullname" $) | quote }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "lbdrift.labels" (list $) | nindent 4 }}
binaryData:
  baseline.json: {{ b64enc . | quote }}
{{- end }}
