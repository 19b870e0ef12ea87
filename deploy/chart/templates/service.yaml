apiVersion: v1
kind: Service
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lbdrift.labels" (list .) | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- include "lbdrift.selectorLabels" . | nindent 4 }}
  # The metrics of a replica that is not ready say why it is not.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
