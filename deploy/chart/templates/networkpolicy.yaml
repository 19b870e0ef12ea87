{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lbdrift.labels" (list .) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "lbdrift.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: {{ .Values.service.port }}, protocol: TCP}
      {{- with $policy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- /* The cloud's APIs have no fixed addresses, so by default everything may be reached. */}}
  egress: {{- $policy.egress | default (list (dict)) | toYaml | nindent 4 }}
{{- end }}
