tools:
- name: find
tool_results:
- output: Zürich
items:
- id: one
  prompt: Where?
  checks:
  - type: calls
    count: 1
