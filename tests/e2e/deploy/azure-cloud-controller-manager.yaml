apiVersion: v1
kind: ServiceAccount
metadata: {name: cloud-controller-manager, namespace: kube-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cloud-controller-manager, namespace: kube-system}
spec:
  selector: {matchLabels: {component: cloud-controller-manager}}
  template:
    metadata: {labels: {component: cloud-controller-manager}}
    spec:
      hostNetwork: true
      serviceAccountName: cloud-controller-manager
      volumes:
        - {name: etc-kubernetes, hostPath: {path: /etc/kubernetes}}
        - {name: ssl-mount, hostPath: {path: /etc/ssl}}
        - name: azure-identity-token
          projected:
            sources:
              - serviceAccountToken: {audience: "api://AzureADTokenExchange", path: token}
      containers:
        - name: cloud-controller-manager
          image: controller
          command: [cloud-controller-manager]
          args: [--cloud-config=/etc/kubernetes/azure.json, --secure-port=10268]
          resources: {limits: {cpu: "4", memory: 2Gi}}
          livenessProbe: {httpGet: {path: /healthz, port: 10268, scheme: HTTPS}}
          volumeMounts:
            - {name: etc-kubernetes, mountPath: /etc/kubernetes}
            - {name: ssl-mount, mountPath: /etc/ssl, readOnly: true}
            - {name: azure-identity-token, mountPath: /var/run/secrets/azure/tokens, readOnly: true}
