title: lm-evaluation-harness
harness:
  requires: {programs: [lm_eval], endpoint: true, hint: "Install it with pip install 'lm-eval[api]'."}
  options: {tasks: null, include_path: "", num_fewshot: ""}
  named_by: tasks
  command:
    - lm_eval
    - run
    - [--model, local-chat-completions, --apply_chat_template, --log_samples]
    - --model_args
    - model={model},base_url={base_url}/chat/completions,num_concurrent={concurrency},tokenized_requests=False,tokenizer_backend=None
    - [--tasks, "{tasks}", --output_path, "{out}"]
    - [--include_path, "{include_path}"]
    - [--num_fewshot, "{num_fewshot}"]
    - [--gen_kwargs, "{params_json}"]
    - [--limit, "{limit}"]
  env: {OPENAI_API_KEY: "{api_key}"}
  result: "{out}/**/results_*.json"
  read: lm-eval
