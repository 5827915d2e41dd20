title: SmolLM2 at two sizes and two quantisations

# scripts/start-model.sh serves each of these; docs/development.md has the commands.
models:
  smollm2-135m-q8:
    base_url: http://127.0.0.1:18201/v1
    model: SmolLM2-135M-Instruct-Q8_0
    labels: {size: 135M, quant: Q8_0}
    <<: &llama-cpp
      # With one slot and no prompt cache, llama.cpp repeats itself exactly at temperature 0.
      concurrency: 1
      extra_body: {cache_prompt: false}
  smollm2-135m-q4:
    base_url: http://127.0.0.1:18202/v1
    model: SmolLM2-135M-Instruct-Q4_0
    labels: {size: 135M, quant: Q4_0}
    <<: *llama-cpp
  smollm2-360m-q8:
    base_url: http://127.0.0.1:18203/v1
    model: SmolLM2-360M-Instruct-Q8_0
    labels: {size: 360M, quant: Q8_0}
    <<: *llama-cpp
  smollm2-360m-q4:
    base_url: http://127.0.0.1:18204/v1
    model: SmolLM2-360M-Instruct-Q4_0
    labels: {size: 360M, quant: Q4_0}
    <<: *llama-cpp
