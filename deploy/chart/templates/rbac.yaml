{{- if .Values.rbac.create }}
{{- $rights := .Files.Get "files/rights.yaml" | fromYaml }}
{{- $global := include "lbdrift.globalName" . }}

{{- $rules := concat $rights.cluster (.Values.rbac.additionalPermissions | default list) }}
{{- range include "lbdrift.defaultGrants" . | fromYamlArray }}
{{- $rules = concat $rules (get $rights .) }}
{{- end }}
{{- with .Values.intent.owners.apiGroups }}
{{- $rules = append $rules (dict "apiGroups" . "resources" (list "*") "verbs" (list "get" "list")) }}
{{- end }}
{{- if .Values.intent.helm.allNamespaces }}
{{- $rules = concat $rules $rights.helm }}
{{- else }}
{{- range .Values.intent.helm.namespaces | default list | uniq }}
{{- include "lbdrift.grant" (dict "top" $ "name" (printf "%s:helm" $global) "namespace" . "rules" $rights.helm) }}
{{- end }}
{{- end }}

{{- include "lbdrift.grant" (dict "top" . "name" $global "rules" $rules) }}
{{- include "lbdrift.grant" (dict "top" . "name" (include "lbdrift.fullname" .) "namespace" .Release.Namespace "rules" $rights.lease) }}
{{- end }}
