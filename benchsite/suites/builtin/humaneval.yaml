title: HumanEval
description: Python functions from their docstrings, by Chen and others at OpenAI (MIT licence).
reader: humaneval
prompt: |-
  Write this function in full, in one block of Python.

  ```python
  {{ prompt }}```
params: {temperature: 0, max_tokens: 1024}
checks:
  - type: code
    prelude: "{{ prompt }}"
    entry_point: "{{ entry_point }}"
    test: "{{ test }}\ncheck({{ entry_point }})"
    seconds: 3
