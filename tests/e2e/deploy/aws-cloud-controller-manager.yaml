apiVersion: v1
kind: ServiceAccount
metadata: {name: cloud-controller-manager, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: aws-ccm}}
  template:
    metadata: {labels: {k8s-app: aws-ccm}}
    spec:
      hostNetwork: true
      serviceAccountName: cloud-controller-manager
      containers:
        - name: aws-cloud-controller-manager
          image: controller
          args: [--cloud-provider=aws]
          resources: {requests: {cpu: 200m}}
