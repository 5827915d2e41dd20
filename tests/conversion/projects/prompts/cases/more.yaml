- description: From YAML
  vars: {topic: moles}
  metadata: {kind: animal}
