# A controller on Kubernetes (docs/operating.md). Set the image and ADVERTISE, and make the secret.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: delta-bench}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 40Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: delta-bench}
spec:
  # One controller owns the database and the volume, so the old one ends before the new one starts.
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: delta-bench}}
  template:
    metadata: {labels: {app: delta-bench}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each start would open the keys to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: init
          image: &image delta-bench-controller:latest
          # What `init` prints has a token, which must not reach the log.
          command:
            - sh
            - -c
            - >-
              test -e /data/site/controller.yaml || benchctl init /data/site --grpc "0.0.0.0:$GRPC_PORT"
              --http "0.0.0.0:$HTTP_PORT" --advertise "$ADVERTISE" >/dev/null
          env:
            - {name: ADVERTISE, value: "bench.example.org:7443"} # Where runners reach it.
            - {name: GRPC_PORT, value: "7443"}
            - {name: HTTP_PORT, value: "7480"}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: controller
          image: *image
          env:
            - name: DELTA_BENCH_DATABASE
              valueFrom: {secretKeyRef: {name: delta-bench, key: database}}
          ports:
            - {name: grpc, containerPort: 7443}
            - {name: http, containerPort: 7480}
          # A migration, or loading a backup, can take minutes.
          startupProbe: {tcpSocket: {port: http}, periodSeconds: 5, failureThreshold: 360}
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          # Not /healthz, since a restart does not mend a database that is away.
          livenessProbe: {tcpSocket: {port: http}}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: delta-bench}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: delta-bench}
spec:
  selector: {app: delta-bench}
  ports:
    - {name: grpc, port: 7443, targetPort: grpc}
    - {name: http, port: 7480, targetPort: http}
