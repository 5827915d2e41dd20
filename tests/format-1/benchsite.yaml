models:
  m:
    base_url: http://127.0.0.1:8080/v1
    retries: 0
    price:
      input: 1
      output: 2
    labels:
      quant: Q8_0
    params:
      temperature: 0
gates:
  min_coverage: 0.5
retired:
- single-agent
- multi-agent-minimal
