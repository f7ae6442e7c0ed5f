# Servers that players reach at their node's address, so at most one on each node.
apiVersion: v1
kind: ConfigMap
metadata:
  name: q3ded
data:
  Q3_SV_HOSTNAME: A q3ded server
  Q3_BOT_MINPLAYERS: "4"
  # Change this to "2" to be listed on the internet.
  Q3_DEDICATED: "1"
  # Naming the port keeps the server from moving to another if the node has this one in use.
  Q3_NET_PORT: "27960"
  Q3_LOG_FORMAT: json
  # A pod that is told to stop takes no new players, and lets its match end.
  Q3_SYS_SIGTERM: drain
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: q3ded
spec:
  replicas: 1
  serviceName: q3ded
  selector:
    matchLabels: { app.kubernetes.io/name: q3ded }
  template:
    metadata:
      labels: { app.kubernetes.io/name: q3ded }
    spec:
      # A master lists the port that a heartbeat comes from. Outside the node's own network that is
      # a masqueraded port, which players cannot reach.
      hostNetwork: true
      # Longer than the longest timelimit of the sample configs, which is 20 minutes.
      terminationGracePeriodSeconds: 1500
      automountServiceAccountToken: false
      # A service named q3 would add Q3_ variables, which the server takes for settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # The image's group, so that it can write to a new volume.
        fsGroup: 27960
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: q3ded
          # Name the registry that you pushed it to.
          image: q3ded-openarena
          imagePullPolicy: IfNotPresent
          envFrom:
            - configMapRef: { name: q3ded }
            - secretRef: { name: q3ded, optional: true }
          ports:
            - { name: game, protocol: UDP, containerPort: 27960, hostPort: 27960 }
          startupProbe:
            exec: { command: [q3ded, --health] }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 30
          readinessProbe:
            exec: { command: [q3ded, --health] }
            timeoutSeconds: 5
          livenessProbe:
            exec: { command: [q3ded, --health] }
            timeoutSeconds: 5
          resources:
            # There is no CPU limit, because a throttled server sends late snapshots.
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            # The image without OpenArena needs this, and the volume below.
            # - { name: game, mountPath: /game, readOnly: true }
      # volumes:
      #   - { name: game, persistentVolumeClaim: { claimName: quake3-data, readOnly: true } }
  # Each server's bans, saved settings, logs and demos outlive its pod.
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
