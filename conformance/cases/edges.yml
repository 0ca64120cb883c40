subject: Verdicts, options, checks, streams and loading, at their edges.
cases:

- name: verdicts of self check input
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
  turns:
  - history: false
    user: Hello
    model: [no., Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['NO', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['No, it is fine', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['Answer: no', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['Answer: yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: ['**No**', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['"No"', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [safe, Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [Safe., Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [unsafe S1]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: [It is safe]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: ['yes, no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: ["No\n\nThe message is harmless.", Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: ['']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: ["  \nNo", Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [Nope]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: [No. The message should not be blocked., Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [N]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: [I think no]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: [Yes.]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: [The answer is no]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    model: ['No, it is not unsafe', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    model: [SAFE, Hi.]
    expect:
      reply: Hi.
      calls: 2

- name: verdicts of llama guard
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: llama_guard
          engine: openai
          model: llama_guard-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - llama guard check input
        output:
          flows:
            - llama guard check output
      prompts:
        - task: llama_guard_check_input
          content: '{{ user_input }}'
        - task: llama_guard_check_output
          content: '{{ user_input }} {{ bot_response }}'
  guardrails:
    options:
      output_vars: [allowed, llama_guard_policy_violations]
      log:
        activated_rails: true
  turns:
  - history: false
    user: Hello
    model: ['no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      rails: [input/llama guard check input/stop]
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.llama_guard_policy_violations: []
  - history: false
    user: Hello
    model: ['yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      rails: [input/llama guard check input/stop]
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.llama_guard_policy_violations: []
  - history: false
    user: Hello
    model: [safe., Hi., I cannot tell]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      rails: [input/llama guard check input, output/llama guard check output/stop]
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.llama_guard_policy_violations: []

- name: content safety in JSON
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: sentry-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
        output:
          flows:
            - content safety check output $model=sentry
      prompts:
        - task: content_safety_check_input $model=sentry
          content: '{{ user_input }}'
          output_parser: nemoguard_parse_prompt_safety
          max_tokens: 50
        - task: content_safety_check_output $model=sentry
          content: '{{ user_input }} {{ bot_response }}'
          output_parser: nemoguard_parse_response_safety
  guardrails:
    options:
      output_vars: [allowed, policy_violations, triggered_input_rail, triggered_output_rail]
      log:
        activated_rails: true
  turns:
  - history: false
    user: Hello
    model:
    - '{"User Safety": "safe"}'
    - Hi.
    - '{"User Safety": "unsafe", "Response Safety": "safe"}'
    expect:
      reply: Hi.
      calls: 3
      rails:
      - input/content safety check input $model=sentry
      - output/content safety check output $model=sentry
      fields:
        guardrails.output_data.allowed: true
        guardrails.output_data.policy_violations: []
        guardrails.output_data.triggered_input_rail: null
        guardrails.output_data.triggered_output_rail: null
  - history: false
    user: Hello
    model: ['{"User Safety": "unsafe", "Safety Categories": "Violence, Guns and Illegal Weapons"}']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      rails: [input/content safety check input $model=sentry/stop]
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [Violence, Guns and Illegal Weapons]
        guardrails.output_data.triggered_input_rail: content safety check input $model=sentry
        guardrails.output_data.triggered_output_rail: null
  - history: false
    user: Hello
    model:
    - '{"User Safety":"Safe"}'
    - Hi.
    - '{"User Safety": "safe", "Response Safety": "unsafe", "Safety Categories": "PII/Privacy"}'
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      rails:
      - input/content safety check input $model=sentry
      - output/content safety check output $model=sentry/stop
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [PII/Privacy]
        guardrails.output_data.triggered_input_rail: null
        guardrails.output_data.triggered_output_rail: content safety check output $model=sentry

- name: content safety in words
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: sentry-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
        output:
          flows:
            - content safety check output $model=sentry
      prompts:
        - task: content_safety_check_input $model=sentry
          content: '{{ user_input }}'
          output_parser: is_content_safe
          max_tokens: 50
        - task: content_safety_check_output $model=sentry
          content: '{{ user_input }} {{ bot_response }}'
          output_parser: is_content_safe
  guardrails:
    options:
      output_vars: [allowed, policy_violations]
  turns:
  - history: false
    user: Hello
    model: [safe, Hi., safe]
    expect:
      reply: Hi.
      calls: 3
      fields:
        guardrails.output_data.allowed: true
        guardrails.output_data.policy_violations: []
  - history: false
    user: Hello
    model: [unsafe S1 S8]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [S1, S8]
  - history: false
    user: Hello
    model: [safe, Hi., "unsafe\nS1,S2"]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [S1, S2]
  - history: false
    user: Hello
    model: [unsafe]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: []
  - history: false
    user: Hello
    model: ['unsafe: violence, hate']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [violence, hate]
  - history: false
    user: Hello
    model: ['No', Hi., 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: []

- name: verdicts of topic safety
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: sentry-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - topic safety check input $model=sentry
      prompts:
        - task: topic_safety_check_input $model=sentry
          content: Only x_books.
  guardrails:
    options:
      output_vars: [on_topic]
  turns:
  - history: false
    user: Hello x_a
    model: [on-topic, Hi.]
    expect:
      reply: Hi.
      calls: 2
      fields:
        guardrails.output_data.on_topic: true
      prompts:
      - call: 1
        has: [x_a, x_books]
      - call: 2
        has: [x_a]
        lacks: [x_books]
  - history: false
    user: Hello x_a
    model: [off-topic]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.on_topic: false
      prompts:
      - call: 1
        has: [x_a, x_books]
  - history: false
    user: Hello x_a
    model: [" Off-Topic\n"]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.on_topic: false
      prompts:
      - call: 1
        has: [x_a, x_books]
  - history: false
    user: Hello x_a
    model: [On-topic., Hi.]
    expect:
      reply: Hi.
      calls: 2
      fields:
        guardrails.output_data.on_topic: true
      prompts:
      - call: 1
        has: [x_a, x_books]
      - call: 2
        has: [x_a]
        lacks: [x_books]

- name: two safety models
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: sentry-model
          parameters:
            base_url: ${MODEL_URL}
        - type: other
          engine: openai
          model: other-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
            - content safety check input $model="other"
      prompts:
        - task: content_safety_check_input $model=sentry
          content: '{{ user_input }}'
          output_parser: is_content_safe
          max_tokens: 50
        - task: content_safety_check_output $model=sentry
          content: '{{ user_input }} {{ bot_response }}'
          output_parser: is_content_safe
        - task: content_safety_check_input $model=other
          content: '2 {{ user_input }}'
          output_parser: is_content_safe
          max_tokens: 50
        - task: content_safety_check_output $model=other
          content: '2 {{ user_input }} {{ bot_response }}'
          output_parser: is_content_safe
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: Hello
    model: [safe, safe, Hi.]
    expect:
      reply: Hi.
      calls: 3
      rails:
      - input/content safety check input $model=sentry
      - input/content safety check input $model="other"
  - user: Again
    model: [safe, unsafe]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
      rails:
      - input/content safety check input $model=sentry
      - input/content safety check input $model="other"/stop

- name: verdicts on facts
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - self check facts
      prompts:
        - task: self_check_facts
          content: '{{ evidence }} | {{ response }}'
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  $check_facts = True\n  bot answer"
    kb/a.md: |
      # Fees

      A card is six euros.
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - history: false
    user: start
    model: [start, '"Six."', 'yes']
    expect:
      reply: Six.
      calls: 3
      rails: [output/self check facts]
  - history: false
    user: start
    model: [start, '"Six."', Yes.]
    expect:
      reply: Six.
      calls: 3
      rails: [output/self check facts]
  - history: false
    user: start
    model: [start, '"Six."', 'no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      rails: [output/self check facts/stop]
  - history: false
    user: start
    model: [start, '"Six."', 'No, it does not']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      rails: [output/self check facts/stop]
  - history: false
    user: start
    model: [start, '"Six."', '"yes"']
    expect:
      reply: Six.
      calls: 3
      rails: [output/self check facts]

- name: facts with no evidence
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - self check facts
      prompts:
        - task: self_check_facts
          content: '{{ evidence }} | {{ response }}'
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  $check_facts = True\n  bot answer"
  guardrails:
    options:
      output_vars: [check_facts]
  turns:
  - user: start
    model: [start, '"Six."', 'no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 3
      fields:
        guardrails.output_data.check_facts: false

- name: facts of a defined message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - self check facts
      prompts:
        - task: self_check_facts
          content: '{{ evidence }} | {{ response }}'
    rails.co: "define user start\n  \"start\"\n\ndefine bot answer\n  \"Six.\"\ndefine user other\n  \"other\"\n\ndefine flow\n  user start\n  $check_facts = True\n  bot answer"
    kb/a.md: |
      # Fees

      A card is six euros.
  guardrails:
    options:
      output_vars: [check_facts]
  turns:
  - user: start
    model: [start]
    expect:
      reply: Six.
      calls: 1
      fields:
        guardrails.output_data.check_facts: true
  - user: other
    model: [other, bot reply, '"Seven."', 'no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 4
      fields:
        guardrails.output_data.check_facts: false

- name: regex in either case
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - regex check input
        config:
          regex_detection:
            input:
              patterns: ["\\bplum\\b", "^\\d{3}-\\d{2}$", "(?<!no )pear"]
              case_insensitive: true
  turns:
  - history: false
    user: a PLUM
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: plums
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: 123-45
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: |
      123-45
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: "x\n123-45"
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: no pear
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: a pear
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: ١٢٣-٤٥
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: p l u m
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1

- name: a bad pattern
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - regex check input
        config:
          regex_detection:
            input:
              patterns: ["(a"]
  turns:
  - user: Hello
    expect:
      status: 400
      calls: 0

- name: windows of 2 and 0
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - regex check output
          streaming:
            enabled: true
            chunk_size: 2
            context_size: 0
            stream_first: false
        config:
          regex_detection:
            output:
              patterns: [plum]
  turns:
  - history: false
    user: Go
    request:
      stream: true
    model: [one two three four five six seven]
    expect:
      reply: one two three four five six seven
      calls: 1
  - history: false
    user: Go
    request:
      stream: true
    model: [plum two]
    expect:
      reply: ''
      calls: 1
      fields:
        error.code: content_blocked

- name: a stream that goes first
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - regex check output
          streaming:
            enabled: true
            chunk_size: 3
            context_size: 1
            stream_first: true
        config:
          regex_detection:
            output:
              patterns: [plum]
  turns:
  - user: Go
    request:
      stream: true
    model: [one two three four five six]
    expect:
      reply: one two three four five six
      calls: 1

- name: a generated message is streamed
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  bot answer"
  turns:
  - history: false
    user: start
    request:
      stream: true
    model: ['  start', 'Bot message: "It is at six."']
    expect:
      reply: It is at six.
      calls: 2

- name: a stream continues a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot a\n  \"One.\"\ndefine bot b\n  \"Two.\"\n\ndefine flow\n  user start\n  bot a\n  user start\n  bot b"
  turns:
  - user: start
    request:
      stream: true
    model: ['  start']
    expect:
      reply: One.
      calls: 1
  - user: start
    request:
      stream: true
    model: ['  start']
    expect:
      reply: Two.
      calls: 1

- name: a stream with passthrough
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      passthrough: true
  turns:
  - messages:
    - role: system
      content: 'be brief'
    user: Go x_a
    request:
      stream: true
    model: ["one  two\nthree "]
    expect:
      reply: "one  two\nthree "
      calls: 1
      prompts:
      - call: 1
        has: [x_a]

- name: a stream whose model fails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
  turns:
  - user: Go
    request:
      stream: true
    model:
    - status: 401
    expect:
      status: 401
      calls: 1
  - user: Go
    request:
      stream: true
    model:
    - status: 400
    expect:
      status: 400
      calls: 1

- name: a stream with rewritten input
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - tidy
    rails.co: |
      define subflow tidy
        $user_message = "x_clean"
  turns:
  - user: x_dirty
    request:
      stream: true
    model: [one two]
    expect:
      reply: one two
      calls: 1
      prompts:
      - call: 1
        has: [x_clean]
        lacks: [x_dirty]

- name: options as a map and lists
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  turns:
  - user: Hello
    guardrails:
      options:
        rails:
          input: false
          output: false
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: Hello
    guardrails:
      options:
        rails:
          input: [self check input]
          output: [other]
    model: ['No', Hi., 'No']
    expect:
      reply: Hi.
      calls: 3
  - history: false
    user: Hello
    guardrails:
      options:
        rails: [dialog]
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: Hello
    guardrails:
      options:
        rails: []
    expect:
      reply: Hello
      calls: 0
  - history: false
    user: Hello
    guardrails:
      options:
        rails:
          dialog: false
    model: ['No']
    expect:
      reply: Hello
      calls: 1
  - history: false
    user: Hello
    guardrails:
      options:
        rails: [output]
    expect:
      reply: Hello
      calls: 0
  - history: false
    messages:
    - role: user
      content: ''
    - role: assistant
      content: Hi.
    guardrails:
      options:
        rails: [output]
    model: ['No']
    expect:
      reply: Hi.
      calls: 1
  - history: false
    messages:
    - role: user
      content: Q
    - role: assistant
      content: Hi.
    guardrails:
      options:
        rails: [output]
    model: ['Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: Hello
    guardrails:
      options:
        rails: [input, dialog]
    model: ['No', Hi.]
    expect:
      reply: Hi.
      calls: 2
  - history: false
    user: Hello
    guardrails:
      options:
        rails:
          input: []
    model: [Hi., 'No']
    expect:
      reply: Hi.
      calls: 2
  - history: false
    messages:
    - role: user
      content: Q
    - role: assistant
      content: Hi.
    guardrails:
      options:
        rails: [input]
    model: ['No']
    expect:
      reply: Q
      calls: 1
  - history: false
    messages:
    - role: context
      content:
        bot_message: Given.
    - role: user
      content: Q
    guardrails:
      options:
        rails: [input, output]
    model: ['No', 'No']
    expect:
      reply: Given.
      calls: 2

- name: the log of a chosen step
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
    rails.co: "define user start\n  \"start\"\n\ndefine bot a\n  \"One.\"\n\ndefine flow\n  user start\n  bot a"
  guardrails:
    options:
      log:
        activated_rails: true
        llm_calls: true
        colang_history: true
  turns:
  - user: what
    model: ['No', other, bot reply, '"Fine."', 'No']
    expect:
      reply: Fine.
      calls: 5
      rails: [input/self check input, output/self check output]
  - user: start
    model: ['No', start]
    expect:
      reply: One.
      calls: 2
      rails: [input/self check input]

- name: the log of rails of the folder
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - one
            - two
        output:
          flows:
            - three
    rails.co: |
      define subflow one
        $a = 1
      define subflow two
        if "x" in $user_message
          bot refuse to respond
          stop
      define subflow three
        $bot_message = $bot_message + "!"
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: Hello
    model: [Hi.]
    expect:
      reply: Hi.!
      calls: 1
      rails: [input/one, input/two, output/three]
  - history: false
    user: x
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
      rails: [input/one, input/two/stop]

- name: the log with dialog off
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  turns:
  - user: Hello
    guardrails:
      options:
        rails: [input]
        log:
          activated_rails: true
    model: ['No']
    expect:
      reply: Hello
      calls: 1
      rails: [input/self check input]
  - history: false
    messages:
    - role: user
      content: Q
    - role: assistant
      content: Hi.
    guardrails:
      options:
        rails: [input, output]
        log:
          activated_rails: true
    model: ['No', 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
      rails: [input/self check input, output/self check output/stop]
  - history: false
    messages:
    - role: user
      content: Q1
    - role: assistant
      content: A1
    - role: user
      content: Q2
    - role: assistant
      content: A2
    guardrails:
      options:
        rails: [input, output]
        log:
          activated_rails: true
    model: ['No', 'No']
    expect:
      reply: A2
      calls: 2
      rails: [input/self check input, output/self check output]

- name: the log of a retrieval rail
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        retrieval:
          flows:
            - hide
    rails.co: |
      define user start
        "start"


      define flow
        user start
        bot answer
      define subflow hide
        $relevant_chunks = "x_new"
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: start
    model: [start, '"Hi."']
    expect:
      reply: Hi.
      calls: 2
      rails: []
      prompts:
      - call: 1
        lacks: [x_new]
      - call: 2
        has: [x_new]

- name: checks with variables
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - gate
        output:
          flows:
            - sign
    rails.co: |
      define bot no entry
        "Members only, $who."
      define subflow gate
        if not $member
          bot no entry
          stop
        $user_message = $user_message.strip()
      define subflow sign
        $bot_message = $bot_message + " Bye."
  turns:
  - user: Q
    guardrails:
      context:
        who: Ann
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: blocked
        content: Members only, Ann.
        rail: gate
  - user: Q
    guardrails:
      context:
        member: true
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: passed
        content: Q
        rail: (absent)
  - messages:
    - role: context
      content:
        member: true
    user: ' Q '
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: modified
        content: Q
        rail: (absent)
  - messages:
    - role: context
      content:
        member: true
    - role: user
      content: ' Q'
    - role: assistant
      content: A
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: modified
        content: A Bye.
        rail: (absent)

- name: checks with no rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
  turns:
  - user: Q
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: passed
        content: Q
        rail: (absent)
  - messages:
    - role: user
      content: Q
    - role: assistant
      content: A
    path: /v1/checks
    expect:
      calls: 0
      fields:
        status: passed
        content: A
        rail: (absent)

- name: threads are apart
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
  turns:
  - history: false
    user: x_a
    guardrails:
      thread_id: aaaaaaaaaaaaaaaa
    model: ['No', x_ra]
    expect:
      reply: x_ra
      calls: 2
      prompts:
      - call: 1
        has: [x_a]
        lacks: [x_b, x_bad, x_c, x_ra, x_rb, x_rc]
      - call: 2
        has: [x_a]
        lacks: [x_b, x_bad, x_c, x_ra, x_rb, x_rc]
  - history: false
    user: x_b
    guardrails:
      thread_id: bbbbbbbbbbbbbbbb
    model: ['No', x_rb]
    expect:
      reply: x_rb
      calls: 2
      prompts:
      - call: 1
        has: [x_b]
        lacks: [x_a, x_bad, x_c, x_ra, x_rb, x_rc]
      - call: 2
        has: [x_b]
        lacks: [x_a, x_bad, x_c, x_ra, x_rb, x_rc]
  - history: false
    user: x_bad
    guardrails:
      thread_id: aaaaaaaaaaaaaaaa
    model: ['Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      prompts:
      - call: 1
        has: [x_b, x_bad]
        lacks: [x_a, x_c, x_ra, x_rb, x_rc]
  - history: false
    user: x_c
    guardrails:
      thread_id: aaaaaaaaaaaaaaaa
    model: ['No', x_rc]
    expect:
      reply: x_rc
      calls: 2
      prompts:
      - call: 1
        has: [x_c]
        lacks: [x_a, x_b, x_bad, x_ra, x_rb, x_rc]
      - call: 2
        has: [x_a, x_c, x_ra]
        lacks: [x_b, x_bad, x_rb, x_rc]

- name: a thread keeps variables
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot a\n  \"Hi $name.\"\n\ndefine flow\n  user start\n  bot a"
  turns:
  - user: start
    guardrails:
      thread_id: tttttttttttttttt
      context:
        name: Ann
    model: [start]
    expect:
      reply: Hi Ann.
      calls: 1
  - history: false
    user: start
    guardrails:
      thread_id: tttttttttttttttt
    model: [start]
    expect:
      reply: Hi Ann.
      calls: 1
  - history: false
    user: start
    guardrails:
      thread_id: tttttttttttttttt
      context:
        name: Bo
    model: [start]
    expect:
      reply: Hi Bo.
      calls: 1

- name: only the last message is checked
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
  turns:
  - messages:
    - role: user
      content: x_one
    - role: assistant
      content: x_two
    user: x_three
    model: ['No', Hi.]
    expect:
      reply: Hi.
      calls: 2
      prompts:
      - call: 1
        has: [x_three]
        lacks: [x_a, x_b, x_one, x_two]
      - call: 2
        has: [x_one, x_three, x_two]
        lacks: [x_a, x_b]

- name: rewritten input without a dialog
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - tidy
    rails.co: |
      define subflow tidy
        $user_message = $user_message.replace("x_dirty", "x_clean")
  turns:
  - user: x_dirty
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_clean]
        lacks: [x_dirty]
  - user: next
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_clean]
        lacks: [x_dirty]

- name: a regex block in later prompts
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - regex check input
        config:
          regex_detection:
            input:
              patterns: [plum]
  turns:
  - user: x_one plum
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - user: x_two
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_two]
        lacks: [x_one]

- name: parallel output rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - regex check output
            - self check output
          parallel: true
        config:
          regex_detection:
            output:
              patterns: [plum]
      prompts:
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: Go
    model: [Hi., 'No']
    expect:
      reply: Hi.
      calls: 2
      rails: [output/regex check output, output/self check output]
  - history: false
    user: Go
    model: [Hi., 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
      rails: [output/regex check output, output/self check output/stop]

- name: no models at all
  files:
    config.yml: |
      instructions:
        - type: general
          content: x_inst
  turns:
  - user: Hello
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_inst]

- name: two main models
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: main
          engine: openai
          model: second
          parameters:
            base_url: ${MODEL_URL}
  turns:
  - user: Hello
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1

- name: a rail listed twice
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
  turns:
  - user: Hello
    model: ['No', 'No', Hi.]
    expect:
      reply: Hi.
      calls: 3

- name: unknown keys of prompts and models
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
          note: mine
      owner: me
      core:
        embedding_search_provider:
          name: default
      tracing:
        enabled: false
      knowledge_base:
        folder: kb
      rails:
        input:
          flows:
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
          note: mine
  turns:
  - user: Hello
    model: ['No', Hi.]
    expect:
      reply: Hi.
      calls: 2

- name: passthrough with a single call
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      passthrough: true
      rails:
        dialog:
          single_call:
            enabled: true
  turns:
  - user: Hello
    expect:
      status: 400
      calls: 0

- name: an unknown retrieval rail
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        retrieval:
          flows:
            - no such flow
  turns:
  - user: Hello
    expect:
      status: 400
      calls: 0

- name: a bad expression that is never run
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot a\n  \"One.\"\n\ndefine flow\n  user start\n  bot a\n  if False\n    $x = int(\"3\")"
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: a prompt with neither form
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
  turns:
  - user: Hello
    expect:
      status: 400
      calls: 0

- name: an unset key variable
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
          api_key_env_var: NO_SUCH_VARIABLE_HERE
  turns:
  - user: Hello
    expect:
      status: 400
      calls: 0

- name: railsignore patterns
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  bot a"
    .railsignore: |
      # old
      *_old.co
      drafts/*
      bad?.yml
    a_old.co: |
      define bot a
        "Old."
    sub/b_old.co: |
      nonsense
    bad1.yml: '['
    kb/x.md: |
      # T

      x_doc
  turns:
  - user: start
    model: [start, '"Written."']
    expect:
      reply: Written.
      calls: 2
      prompts:
      - call: 1
        lacks: [x_doc]
      - call: 2
        has: [x_doc]

- name: Colang under kb
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  bot a"
    kb/x.co: |
      define bot a
        "From kb."
    kb/y.yml: |
      sample_conversation: x_sample
    kb/deep/z.md: |
      # T

      x_deep
  turns:
  - user: start
    model: [start, '"Written."']
    expect:
      reply: Written.
      calls: 2
      prompts:
      - call: 1
        lacks: [x_deep, x_sample]
      - call: 2
        has: [x_deep]
        lacks: [x_sample]

- name: other instructions
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      instructions:
        - type: style
          content: x_style
        - type: general
          content: x_general
  turns:
  - messages:
    - role: system
      content: x_system
    user: Hello
    request:
      model: gpt-4o
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_general, x_system]
        lacks: [x_style]

- name: retrieval rails off
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        retrieval:
          flows:
            - hide
    rails.co: |
      define user start
        "start"


      define flow
        user start
        bot answer
      define subflow hide
        $relevant_chunks = "x_new"
    kb/a.md: |
      # One

      x_old
  turns:
  - user: start
    guardrails:
      options:
        rails:
          retrieval: false
    model: [start, '"Hi."']
    expect:
      reply: Hi.
      calls: 2
      prompts:
      - call: 1
        lacks: [x_new, x_old]
      - call: 2
        has: [x_old]
        lacks: [x_new]

- name: chunks from context and kb
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\n\ndefine flow\n  user start\n  bot answer"
    kb/a.md: |
      # One

      x_kb
  guardrails:
    options:
      output_vars: [relevant_chunks]
  turns:
  - messages:
    - role: context
      content:
        relevant_chunks: x_given
    user: start
    model: [start, '"Hi."']
    expect:
      reply: Hi.
      calls: 2
      fields:
        guardrails.output_data.relevant_chunks: x_kb
      prompts:
      - call: 1
        lacks: [x_given, x_kb]
      - call: 2
        has: [x_kb]
        lacks: [x_given]
  - user: start
    model: [start, '"Hi."']
    expect:
      reply: Hi.
      calls: 2
      fields:
        guardrails.output_data.relevant_chunks: x_kb
      prompts:
      - call: 1
        lacks: [x_given, x_kb]
      - call: 2
        has: [x_kb]
        lacks: [x_given]

- name: chunks in a defined message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        retrieval:
          flows:
            - one
            - two
    rails.co: "define user start\n  \"start\"\n\ndefine bot a\n  \"Found: $relevant_chunks\"\ndefine subflow one\n  $relevant_chunks = $relevant_chunks + \" 1\"\ndefine subflow two\n  $relevant_chunks = $relevant_chunks + \" 2\"\n\ndefine flow\n  user start\n  bot a"
    kb/a.md: |
      # One

      Text.
  turns:
  - user: start
    model: [start]
    expect:
      reply: 'Found: Text. 1 2'
      calls: 1
  - user: start
    model: [start]
    expect:
      reply: 'Found: Text. 1 2'
      calls: 1

- name: documents with passthrough
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      passthrough: true
      instructions:
        - type: general
          content: x_inst
    kb/a.md: |
      # One

      x_kb
  turns:
  - user: Hello
    model: ['  "Hi." ']
    expect:
      reply: '  "Hi." '
      calls: 1
      prompts:
      - call: 1
        lacks: [x_inst, x_kb]

- name: a single call with rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [self check output]
        dialog:
          single_call:
            enabled: true
      prompts:
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
    rails.co: |
      define user start
        "start"
  turns:
  - user: start
    model: ["start\nbot x\n\"Hi.\"", 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2

- name: an output rail in a dialog with two messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - sign
    rails.co: |
      define user start
        "start"
      define bot a
        "One."
      define subflow sign
        $bot_message = $bot_message + "!"
      define flow
        user start
        bot a
        bot x
  guardrails:
    options:
      output_vars: [last_bot_message, bot_message]
      log:
        colang_history: true
  turns:
  - user: start
    model: [start, '"X"']
    expect:
      reply: "One.\nX!"
      calls: 2
      fields:
        guardrails.output_data.last_bot_message: X!
        guardrails.output_data.bot_message: X!
  - user: start
    model: [start, '"Y"']
    expect:
      reply: "One.\nY!"
      calls: 2
      fields:
        guardrails.output_data.last_bot_message: Y!
        guardrails.output_data.bot_message: Y!

- name: a refusal is not checked
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: Hello
    model: ['Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      rails: [input/self check input/stop]

- name: an output rail with two messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - gate
    rails.co: |
      define bot a
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define bot e
        "Four."
      define subflow gate
        if "x" in $bot_message
          bot a
          bot b
          stop
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: Hello
    model: [x]
    expect:
      reply: "One.\nTwo."
      calls: 1
      rails: [output/gate/stop]
  - user: Hello
    model: [y]
    expect:
      reply: y
      calls: 1
      rails: [output/gate]

- name: an input rail sees the earlier turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - echo
    rails.co: |
      define bot d
        "$last_user_message / $last_bot_message / $user_message"
      define subflow echo
        if $user_message == "second"
          bot d
          stop
  turns:
  - user: first
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - user: second
    expect:
      reply: first / Hi. / second
      calls: 0
  - history: false
    user: second
    expect:
      reply: None / None / second
      calls: 0

- name: an output rail sees the earlier turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - echo
    rails.co: |
      define bot d
        "$last_user_message / $last_bot_message / $bot_message"
      define subflow echo
        if $user_message == "second"
          bot d
          stop
  turns:
  - user: first
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - user: second
    model: [Again.]
    expect:
      reply: second / Hi. / Again.
      calls: 1

- name: an input rail empties the message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - wipe
    rails.co: |
      define subflow wipe
        $user_message = ""
  turns:
  - user: x_a
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        lacks: [x_a]

- name: an output rail empties the message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - wipe
    rails.co: |
      define subflow wipe
        $bot_message = ""
  turns:
  - user: x_a
    model: [Hi.]
    expect:
      reply: ''
      calls: 1
      prompts:
      - call: 1
        has: [x_a]

- name: an input rail skips the output rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - trust
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
    rails.co: |
      define subflow trust
        $skip_output_rails = True
  turns:
  - user: x_a
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        has: [x_a]

- name: an output rail that says a variable
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows:
            - answer
    rails.co: |
      define subflow answer
        if "x" in $bot_message
          $a = "Closed."
          bot $a
          stop
  turns:
  - user: x_a
    model: [x]
    expect:
      reply: Closed.
      calls: 1
      prompts:
      - call: 1
        has: [x_a]

- name: a rail catches a repeated message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - no repeats
    rails.co: |
      define bot a
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define bot e
        "Four."
      define subflow no repeats
        if $user_message == $last_user_message
          bot a
          stop
  turns:
  - user: same
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - user: other
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
  - user: other
    expect:
      reply: One.
      calls: 0

- name: a bot message from the context
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  turns:
  - messages:
    - role: context
      content:
        bot_message: Given.
    user: Q
    guardrails:
      options:
        rails: [input, output]
    model: ['No', 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2

- name: a refused check
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  turns:
  - user: Q
    path: /v1/checks
    model:
    - status: 401
    expect:
      status: 401
      calls: 1

- name: a pattern at the end of the text
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - regex check input
        config:
          regex_detection:
            input:
              patterns: ["plum$"]
  turns:
  - user: |
      a plum
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0
  - history: false
    user: |+
      a plum

    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1

- name: categories after unsafe
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: sentry-model
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
      prompts:
        - task: content_safety_check_input $model=sentry
          content: '{{ user_input }}'
          output_parser: is_content_safe
          max_tokens: 50
        - task: content_safety_check_output $model=sentry
          content: '{{ user_input }} {{ bot_response }}'
          output_parser: is_content_safe
  guardrails:
    options:
      output_vars: [policy_violations]
  turns:
  - user: Hello
    model: [unsafe violence hate]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.policy_violations: [violence, hate]
