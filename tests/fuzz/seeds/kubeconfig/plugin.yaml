kind: Config
current-context: c
contexts:
- {name: c, context: {cluster: k, user: u, namespace: shop}}
clusters:
- name: k
  cluster:
    server: https://k.example:6443/base/
    proxy-url: socks5://p.example
    tls-server-name: kubernetes
    certificate-authority-data: LS0tLS1CRUdJTiBY
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: b}}]
users:
- name: u
  user:
    tokenFile: token
    client-certificate: a.crt
    client-key: a.key
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: bin/login
      args: [get-token]
      env: [{name: A, value: b}]
      provideClusterInfo: true
