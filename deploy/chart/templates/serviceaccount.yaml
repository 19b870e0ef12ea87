{{- if .Values.serviceAccount.create }}
{{- $annotations := .Values.serviceAccount.annotations | default dict | deepCopy }}
{{- range $key, $value := dict
      "eks.amazonaws.com/role-arn" .Values.aws.roleArn
      "azure.workload.identity/client-id" .Values.azure.clientId
      "azure.workload.identity/tenant-id" .Values.azure.tenantId }}
{{- if $value }}{{ $_ := set $annotations $key $value }}{{ end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "lbdrift.serviceAccountName" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lbdrift.labels" (list . .Values.serviceAccount.labels) | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- else if .Values.aws.roleArn }}
{{- fail "aws.roleArn has no effect when serviceAccount.create is false: annotate your ServiceAccount with eks.amazonaws.com/role-arn" }}
{{- end }}
