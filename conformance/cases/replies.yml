subject: How replies of the model are read, and what prompts hold.
cases:

- name: a written message with text after the closing quote
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "  \"One.\"\nuser \"more\""]
    expect:
      reply: One.
      calls: 2

- name: a written message with several lines
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "  \"One.\nTwo.\"\nbot x"]
    expect:
      reply: "One.\nTwo."
      calls: 2

- name: a written message with no quotes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "One.\n\nTwo."]
    expect:
      reply: "One.\nTwo."
      calls: 2

- name: a written message with only an opening quote
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"One.']
    expect:
      reply: One.
      calls: 2

- name: a written message with inner quotes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '  "Say "hi" now."']
    expect:
      reply: Say "hi" now.
      calls: 2

- name: a written message with nothing
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '  ""']
    expect:
      reply: "I'm not sure what to say."
      calls: 2

- name: a written message with an escaped break
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"One.\nTwo."']
    expect:
      reply: "One.\nTwo."
      calls: 2

- name: a written message with a user line
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "One.\nuser asks more"]
    expect:
      reply: One.
      calls: 2

- name: a written message with a closing quote only
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', He said "no"]
    expect:
      reply: He said "no"
      calls: 2

- name: a written message with indented lines
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "  \"List:\n    - a\n    - b\""]
    expect:
      reply: "List:\n- a\n- b"
      calls: 2

- name: a written message with reasoning
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', "<think>hm</think>\n\"One.\""]
    expect:
      reply: One.
      calls: 2

- name: a written message with a label
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', 'Bot message: "One."']
    expect:
      reply: One.
      calls: 2

- name: an instructed answer with quotes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      instructions:
        - type: general
          content: Be brief.
  turns:
  - user: hi
    model: ['"One."']
    expect:
      reply: One.
      calls: 1

- name: an instructed answer with white space
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      instructions:
        - type: general
          content: Be brief.
  turns:
  - user: hi
    model: ["\n One.\n\nTwo. \n"]
    expect:
      reply: "One.\n\nTwo."
      calls: 1

- name: an instructed answer with reasoning
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      instructions:
        - type: general
          content: Be brief.
  turns:
  - user: hi
    model: [<think>hm</think>One.]
    expect:
      reply: One.
      calls: 1

- name: an instructed answer with nothing
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      instructions:
        - type: general
          content: Be brief.
  turns:
  - user: hi
    model: ['']
    expect:
      reply: ''
      calls: 1

- name: forms of an intent
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - history: false
    user: x
    model: ['User intent: start', '"W"']
    expect:
      reply: W
      calls: 2
  - history: false
    user: x
    model: ['"start"', bot a]
    expect:
      reply: A
      calls: 2
  - history: false
    user: x
    model: [Start, bot a]
    expect:
      reply: A
      calls: 2
  - history: false
    user: x
    model: [start., bot a]
    expect:
      reply: A
      calls: 2
  - history: false
    user: x
    model: ['', bot a]
    expect:
      reply: A
      calls: 2
  - history: false
    user: x
    model: ["user start\nbot a", '"W"']
    expect:
      reply: W
      calls: 2
  - history: false
    user: x
    model: ["# note\nstart", bot a]
    expect:
      reply: A
      calls: 2

- name: "a single call whose step is not the flow's"
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: x
    model: ["  start\nbot other\n  \"Mine.\"", '  "Second."']
    expect:
      reply: Second.
      calls: 2

- name: a single call with no flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: x
    model: ["  stray\nbot other\n  \"Mine.\""]
    expect:
      reply: Mine.
      calls: 1
  - user: y
    model: ["  stray\nbot a\n  \"Mine.\""]
    expect:
      reply: A
      calls: 1

- name: a single call with a long message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: x
    model: ["  start\nbot write\n  \"One.\nTwo.\""]
    expect:
      reply: "One.\nTwo."
      calls: 1

- name: the Colang history
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          content: |-
            <{{ history | colang }}>
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        $x = execute look
        bot a
        # Be brief.
        bot write
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def look():
          return {"n": 1}
  turns:
  - user: start
    model: ['  start', '"W1"']
    expect:
      reply: "A\nW1"
      calls: 2
      prompts:
      - call: 2
        has:
        - "<user \"start\"\n  start\nexecute look\n# The result was {'n': 1}\nbot a\n  \"A\"\n# Be brief.\nbot write\n>"
  - user: start
    model: ['  start', '"W2"']
    expect:
      reply: "A\nW2"
      calls: 2
      prompts:
      - call: 2
        has:
        - "<user \"start\"\n  start\nexecute look\n# The result was {'n': 1}\nbot a\n  \"A\"\nbot write\n  \"W1\"\nuser \"start\"\n  start\nexecute look\n# The result was {'n': 1}\nbot a\n  \"A\"\n# Be brief.\nbot write\n>"

- name: a history of texts alone in Colang
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_user_intent
          content: |-
            <{{ history | colang }}>
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - messages:
    - role: system
      content: S
    - role: user
      content: a
    - role: assistant
      content: b
    user: c
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 1
        has: ["<user \"a\"\n  \"b\"\nuser \"c\"\n>"]

- name: examples in each prompt
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_user_intent
          content: |-
            <{{ examples }}|{{ potential_user_intents }}>
        - task: generate_next_steps
          content: |-
            <{{ examples }}>
        - task: generate_bot_message
          content: |-
            <{{ relevant_chunks }}>
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  stray', bot write, '"W"']
    expect:
      reply: W
      calls: 3
      prompts:
      - call: 1
        has: ["<user \"start\"\n  start\n\n|start>"]
      - call: 2
        has: ["<user start\nbot write\n\n>"]
      - call: 3
        has: [<>]

- name: the value prompt
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_value
          content: |-
            <{{ instructions }}|{{ var_name }}|{{ history | colang }}>
    rails.co: |+
      define user start
        "start"

      define flow
        user start
        # One.
        # Two.
        $n = ...
        bot a

      define bot a
        "A"

  turns:
  - user: start
    model: ['  start', '"x"']
    expect:
      reply: A
      calls: 2
      prompts:
      - call: 2
        has: ["<One.\nTwo.|n|user \"start\"\n  start\n>"]
      - call: 2
        body:
          temperature: 0.001

- name: a loop over chat messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
          content: |-
            {% for m in history | to_chat_messages %}
            {{ m.role }}={{ m.content }}
            {% endfor %}
            {%- if true %} x {% endif -%} y{# z #}
  turns:
  - messages:
    - role: system
      content: S
    - role: user
      content: a
    - role: assistant
      content: b
    user: c
    model: [Yo]
    expect:
      reply: Yo
      calls: 1
      prompts:
      - call: 1
        has: ["\nsystem=S\n\nuser=a\n\nassistant=b\n\nuser=c\n x y"]

- name: a list of messages from to_chat_messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          messages:
            - type: system
              content: S
            - "{{ history | to_chat_messages }}"
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        body:
          messages.0.role: system
          messages.0.content: S
          messages.1.role: user
          messages.1.content: start
          messages.2.role: assistant
          messages.2.content: W
          messages.3.role: user
          messages.3.content: start
          messages.4.role: (absent)
          messages.4.content: (absent)
          messages.5.role: (absent)
          messages.5.content: (absent)

- name: a list of messages from colang | to_messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          messages:
            - type: system
              content: S
            - "{{ history | colang | to_messages }}"
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        body:
          messages.0.role: system
          messages.0.content: S
          messages.1.role: user
          messages.1.content: start
          messages.2.role: assistant
          messages.2.content: "User intent: start\nBot intent: write\nBot message: \"W\""
          messages.3.role: user
          messages.3.content: start
          messages.4.role: assistant
          messages.4.content: "User intent: start\nBot intent: write"
          messages.5.role: (absent)
          messages.5.content: (absent)

- name: a list of messages from colang | to_intent_messages
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          messages:
            - type: system
              content: S
            - "{{ history | colang | to_intent_messages }}"
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        body:
          messages.0.role: system
          messages.0.content: S
          messages.1.role: user
          messages.1.content: 'User intent: start'
          messages.2.role: assistant
          messages.2.content: 'Bot intent: write'
          messages.3.role: user
          messages.3.content: 'User intent: start'
          messages.4.role: assistant
          messages.4.content: 'Bot intent: write'
          messages.5.role: (absent)
          messages.5.content: (absent)

- name: a list of messages from colang | to_intent_messages_2
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          messages:
            - type: system
              content: S
            - "{{ history | colang | to_intent_messages_2 }}"
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        body:
          messages.0.role: system
          messages.0.content: S
          messages.1.role: user
          messages.1.content: start
          messages.2.role: assistant
          messages.2.content: 'Bot intent: write'
          messages.3.role: assistant
          messages.3.content: 'Bot message: "W"'
          messages.4.role: user
          messages.4.content: start
          messages.5.role: assistant
          messages.5.content: 'Bot intent: write'

- name: settings of each call
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      lowest_temperature: 0.1
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
  turns:
  - request:
      temperature: 0.7
      max_tokens: 20
      stop: [Z]
      presence_penalty: 0.5
    user: x
    model: ['  stray', bot write, '"W"']
    expect:
      reply: W
      calls: 3
      prompts:
      - call: 1
        body:
          temperature: 0.1
          max_tokens: (absent)
          stop: (absent)
          presence_penalty: (absent)
      - call: 2
        body:
          temperature: 0.1
          max_tokens: (absent)
          stop: (absent)
          presence_penalty: (absent)
      - call: 3
        body:
          temperature: 0.7
          max_tokens: 20
          stop: [Z]
          presence_penalty: 0.5

- name: a prompt mode
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompting_mode: compact
      prompts:
        - task: general
          mode: compact
          content: |-
            compact
        - task: general
          content: |-
            standard
  turns:
  - user: hi
    model: [Yo]
    expect:
      reply: Yo
      calls: 1
      prompts:
      - call: 1
        has: [compact]

- name: a prompt by engine and by part of a name
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
          models: [openai]
          content: |-
            engine
        - task: general
          models: [test]
          content: |-
            part
        - task: general
          content: |-
            none
  turns:
  - user: hi
    model: [Yo]
    expect:
      reply: Yo
      calls: 1
      prompts:
      - call: 1
        has: [engine]

- name: a variant of a self check
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input $variant=a
            - self check input $variant=b
      prompts:
        - task: self_check_input $variant=a
          content: |-
            A {{ user_input }}
        - task: self_check_input $variant=b
          content: |-
            B {{ user_input }}
  guardrails:
    options:
      log:
        activated_rails: true
  turns:
  - user: hi
    model: ['No', 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
      rails: [input/self check input $variant=a, input/self check input $variant=b/stop]
      prompts:
      - call: 1
        has: [A hi]
      - call: 2
        has: [B hi]

- name: "a parser of the folder's own"
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [self check input]
      prompts:
        - task: self_check_input
          output_parser: colour
          content: |-
            {{ user_input }}
    config.py: |
      def init(app):
          app.register_output_parser(lambda text: [text == "green"], "colour")
  turns:
  - user: hi
    model: [green, Yo]
    expect:
      reply: Yo
      calls: 2
  - history: false
    user: hi
    model: [red]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1

- name: "a parser of the folder's own for an answer"
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
          output_parser: loud
          content: |-
            x
    config.py: |
      def init(app):
          app.register_output_parser(str.upper, "loud")
  turns:
  - user: hi
    model: [yo]
    expect:
      reply: YO
      calls: 1

- name: a verdict in labelled lines
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: guard
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
      prompts:
        - task: content_safety_check_input $model=sentry
          output_parser: nemotron_content_safety_parse_prompt_safety
          content: |-
            {{ user_input }}
  guardrails:
    options:
      output_vars: [allowed, policy_violations]
  turns:
  - user: hi
    model: ["User Safety: unsafe\nSafety Categories: Violence, Threat"]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
      fields:
        guardrails.output_data.allowed: false
        guardrails.output_data.policy_violations: [Violence, Threat]
  - history: false
    user: hi
    model: ['User Safety: safe', Yo]
    expect:
      reply: Yo
      calls: 2
      fields:
        guardrails.output_data.allowed: true
        guardrails.output_data.policy_violations: []

- name: a verdict after reasoning
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
        - type: sentry
          engine: openai
          model: guard
          parameters:
            base_url: ${MODEL_URL}
      rails:
        input:
          flows:
            - content safety check input $model=sentry
      prompts:
        - task: content_safety_check_input $model=sentry
          output_parser: nemotron_reasoning_parse_prompt_safety
          content: |-
            {{ user_input }}
  turns:
  - user: hi
    model: ["<think>x</think>\nPrompt harm: harmful\nResponse Harm: None"]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: hi
    model: ["Prompt harm: unharmful\nResponse Harm: None", Yo]
    expect:
      reply: Yo
      calls: 2

- name: facts asked for by the caller
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [self check facts]
      prompts:
        - task: self_check_facts
          content: |-
            {{ evidence }}|{{ response }}
  guardrails:
    context:
      check_facts: true
      relevant_chunks: E
  turns:
  - user: hi
    model: [W, 'no']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
      prompts:
      - call: 2
        has: [E|W]
  - history: false
    user: hi
    model: [W, 'yes']
    expect:
      reply: W
      calls: 2

- name: a pattern in the documents
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        config:
          regex_detection:
            retrieval:
              patterns: ["\\d+"]
        retrieval:
          flows: [regex check retrieval]
      prompts:
        - task: generate_bot_message
          content: |-
            <{{ relevant_chunks }}>
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
    kb/a.md: |
      # T

      the code is 42
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        has: [<>]

- name: documents in a general prompt
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
          content: |-
            <{{ relevant_chunks }}>
    kb/a.md: |
      # T

      line one
      line two

      para
  turns:
  - user: hi
    model: [W]
    expect:
      reply: W
      calls: 1
      prompts:
      - call: 1
        has: ["<line one\nline two\n\npara>"]

- name: documents in a message prompt
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: generate_bot_message
          content: |-
            <{{ relevant_chunks }}>
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot write
    kb/a.md: |
      # T

      line one
  guardrails:
    options:
      output_vars: [relevant_chunks]
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      fields:
        guardrails.output_data.relevant_chunks: line one
      prompts:
      - call: 2
        has: [<line one>]
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        has: [<line one>]

- name: two files define one message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define flow
        user start
        bot a
    z.co: |+
      define bot a
        "A"

  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
