# The image contains Node 26 and the project at /app, with its packages installed. The claim must allow ReadWriteMany.
# When the job is complete, run this in a pod with the same image and volume: npx hotmut merge /shards/*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: hotmut
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: my-project:latest
          workingDir: /app
          command: [sh, -ec]
          # The completion index is zero-based, and Kubernetes unescapes $$ to one dollar sign.
          args:
            - |
              shard=$$((JOB_COMPLETION_INDEX + 1))
              npx hotmut --shard "$shard/4" --reporters json
              cp reports/mutation/mutation.json "/shards/$shard.json"
          volumeMounts:
            - { name: shards, mountPath: /shards }
      volumes:
        - name: shards
          persistentVolumeClaim: { claimName: hotmut-shards }
