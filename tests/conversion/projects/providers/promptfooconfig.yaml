# The comparison puts the address of its mock in place of http://mock.invalid.
description: Providers
prompts:
  - {raw: 'Tell me about {{topic}}', label: text}
  - raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{topic}}"}]'
    label: chat
providers:
  - id: openai:chat:gpt-4o
    label: tuned
    config:
      temperature: 0.7
      max_tokens: 50
      top_p: 0.9
      seed: 1
      stop: [END]
      response_format: {type: json_object}
      passthrough: {min_p: 0.1}
  - {id: 'openai:gpt-4o', prompts: [chat], config: {omitDefaults: true}}
  - openai:chat:o3-mini: {config: {reasoning_effort: low, max_completion_tokens: 99}}
  - {id: 'openai:chat:gpt-5-mini', prompts: ['te*'], config: {temperature: 1}}
  - {id: 'cerebras:llama-a', prompts: [text], config: &mock {apiBaseUrl: 'http://mock.invalid/v1', apiKeyEnvar: OPENAI_API_KEY}}
  - {id: 'deepseek:deepseek-chat', prompts: [text], config: *mock}
  - {id: 'fireworks:llama-b', prompts: [text], config: *mock}
  - {id: 'groq:llama-c', prompts: [text], config: *mock}
  - {id: 'mistral:mistral-small-latest', prompts: [text], config: *mock}
  - {id: 'openrouter:meta/llama-d:free', prompts: [text], config: *mock}
  - {id: 'togetherai:meta/llama-e', prompts: [text], config: *mock}
  - {id: 'xai:grok-3', prompts: [text], config: *mock}
  - id: http
    label: app
    config:
      url: http://mock.invalid/ask?shop=a%20b
      method: POST
      queryParams: {about: '{{topic}}'}
      body: {prompt: '{{prompt}}', count: '{{count}}', user: '{{ user | dump }}', fixed: [1, true], note: 'on {{topic}}{{absent}}'}
      transformResponse: json.choices[0].message['content']
  - {id: 'file://provider.py', config: {ending: '!'}}
  - python:provider.py:call_later
  - echo
defaultTest:
  assert: [{type: icontains, value: cats}]
tests:
  - vars: {topic: [cats, 'R&D "labs"'], count: 2, user: {name: Ann}}
