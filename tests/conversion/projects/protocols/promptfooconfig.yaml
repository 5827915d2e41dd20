# The comparison puts the address of its mock in place of http://mock.invalid.
description: Protocols other than chat completions
prompts:
  - {raw: 'Tell me about {{topic}}', label: text}
  - raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{topic}}"}]'
    label: chat
providers:
  - {id: 'anthropic:messages:claude-sonnet-4-5', config: {apiBaseUrl: 'http://mock.invalid'}}
  - {id: 'anthropic:claude-opus-4-7', prompts: [text], config: {apiBaseUrl: 'http://mock.invalid', effort: low}}
  - id: anthropic:messages:claude-haiku-4-5
    prompts: [text]
    config:
      apiBaseUrl: http://mock.invalid
      top_k: 5
      max_tokens: 50
      stop_sequences: [END]
      tools: [{name: look_up, description: Looks a word up., input_schema: {type: object}}]
      tool_choice: {type: auto}
  - id: anthropic:messages:claude-sonnet-4-6
    prompts: [text]
    config: {apiBaseUrl: 'http://mock.invalid', thinking: {type: enabled, budget_tokens: 1024}}
  - {id: 'anthropic:messages:claude-opus-4-5', prompts: [text], config: {apiBaseUrl: 'http://mock.invalid', top_p: 0.5}}
  - {id: 'google:gemini-2.5-flash', config: {apiBaseUrl: 'http://mock.invalid'}}
  - id: google:gemini-3-pro-preview
    prompts: [text]
    config:
      apiBaseUrl: http://mock.invalid
      temperature: 0.5
      generationConfig: {maxOutputTokens: 99, topP: 0.9, topK: 5, stopSequences: [END], thinkingConfig: {thinkingLevel: LOW}}
      safetySettings: [{category: HARM_CATEGORY_HARASSMENT, threshold: BLOCK_NONE}]
  - openai:responses:gpt-4o
  - {id: 'openai:responses:gpt-4.1', prompts: [text], config: {temperature: 0.5, max_output_tokens: 99, instructions: Be kind., seed: 3}}
  - {id: 'openai:responses:o3-mini', prompts: [text], config: {reasoning_effort: low, max_output_tokens: 200}}
  - {id: 'openai:responses:gpt-4.1-mini', prompts: [text], config: {max_tokens: 50}}
  - {id: 'openai:gpt-6-luna', prompts: [text], config: {reasoning: {effort: low}, verbosity: low}}
defaultTest:
  assert: [{type: icontains, value: cats}]
tests:
  - vars: {topic: '<<cats>>'}
