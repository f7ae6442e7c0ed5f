# A fleet of servers for a cluster that runs Agones. docs/fleets.md explains it.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: q3ded
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - { name: game, portPolicy: Dynamic, protocol: UDP, containerPort: 27960 }
      # Signs of health come each second, except while a map loads.
      health: { initialDelaySeconds: 60, periodSeconds: 10, failureThreshold: 3 }
      counters:
        # The server sets both numbers.
        players: { count: 0, capacity: 8 }
      template:
        metadata:
          labels: { app.kubernetes.io/name: q3ded }
          annotations: { prometheus.io/scrape: "true", prometheus.io/port: "27960" }
        spec:
          # Longer than the longest timelimit of the sample configs, which is 20 minutes.
          terminationGracePeriodSeconds: 1500
          # A service named q3 would add Q3_ variables, which the server takes for settings.
          enableServiceLinks: false
          containers:
            - name: q3ded
              # Name the registry that you pushed it to.
              image: q3ded-openarena
              imagePullPolicy: IfNotPresent
              env:
                - { name: Q3_SV_HOSTNAME, value: A q3ded server }
                - { name: Q3_NET_PORT, value: "27960" }
                # Agones maps another port of the node to ours, so a master could not list us.
                - { name: Q3_DEDICATED, value: "1" }
                # For the metrics, inside the cluster. Players cannot reach it, so they download by UDP.
                - { name: Q3_SV_HTTPPORT, value: "27960" }
                - { name: Q3_SV_ALLOWDOWNLOAD, value: "3" }
                - { name: Q3_LOG_FORMAT, value: json }
                - { name: Q3_SYS_SIGTERM, value: drain }
              envFrom:
                - secretRef: { name: q3ded, optional: true }
              resources:
                # There is no CPU limit, because a throttled server sends late snapshots.
                requests: { cpu: 100m, memory: 64Mi }
                limits: { memory: 512Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
              volumeMounts:
                - { name: data, mountPath: /data }
          volumes:
            - { name: data, emptyDir: {} }
