title: Needle in a haystack
description: One fact hidden in generated text, by the text's length in tokens and the fact's depth.
reader: needle
prompt: |-
  {{ text }}

  What is the secret code of the {{ place }}? Reply with the number.
params: {temperature: 0, max_tokens: 256}
checks:
  - {type: needle, value: "{{ code }}", min_tokens: "{{ words }}"}
