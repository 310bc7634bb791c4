# A web server on the worker, behind a Service. The guests' pause image also holds busybox.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      nodeSelector: { kubernetes.io/hostname: worker }
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: registry.k8s.io/pause:3.10
          command: [sh, -c, 'echo "hello from $NODE" >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
          env: [{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  selector: { app: web }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: v1
kind: Pod
metadata: { name: client }
spec:
  nodeName: control-plane
  restartPolicy: Never
  containers:
    - name: client
      image: registry.k8s.io/pause:3.10
      command: [sh, -c, "until wget -q -T 20 -O - http://web.default.svc.cluster.local. 2>/dev/null; do sleep 3; done"]
