apiVersion: v1
kind: ServiceAccount
metadata: {name: renamed-account, namespace: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: aws-load-balancer-controller, namespace: default}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: aws-load-balancer-controller}}
  template:
    metadata: {labels: {app.kubernetes.io/name: aws-load-balancer-controller}}
    spec:
      serviceAccountName: renamed-account
      securityContext: {fsGroup: 65534}
      volumes:
        - {name: cert, secret: {secretName: webhook-tls}}
      containers:
        - name: controller
          image: controller
          args: [--cluster-name=prod]
          env:
            - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: keys, key: id}}}
          envFrom:
            - configMapRef: {name: proxy}
          ports:
            - {name: webhook-server, containerPort: 9443}
            - {name: metrics-server, containerPort: 8080}
          securityContext: {runAsNonRoot: true, capabilities: {add: [NET_BIND_SERVICE]}}
          volumeMounts:
            - {name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
          livenessProbe: {httpGet: {path: /healthz, port: 61779}}
          readinessProbe: {httpGet: {path: /readyz, port: 61779}}
