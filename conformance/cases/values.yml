subject: Expressions, and values in messages.
cases:

- name: numbers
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
        $v0 = 7 / 2
        $v1 = -7 // 2
        $v2 = -7 % 3
        $v3 = 2 ** -1
        $v4 = 1 < 2 < 3
        $v5 = True + 1
        $v6 = 1.5 * 2
        $v7 = 0.1 + 0.2
        $v8 = (1 + 2) * 3
        $v9 = "ab" * 2
        bot a
  guardrails:
    options:
      output_vars: [v0, v1, v2, v3, v4, v5, v6, v7, v8, v9]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: 3.5
        guardrails.output_data.v1: -4
        guardrails.output_data.v2: 2
        guardrails.output_data.v3: 0.5
        guardrails.output_data.v4: true
        guardrails.output_data.v5: 2
        guardrails.output_data.v6: 3.0
        guardrails.output_data.v7: 0.30000000000000004
        guardrails.output_data.v8: 9
        guardrails.output_data.v9: abab

- name: more methods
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
        $v0 = " a b ".split()
        $v1 = "a-b".title()
        $v2 = "abc".find("c")
        $v3 = "a,b".split(",")[1]
        $v4 = "Abc".startswith("A")
        $v5 = "12".isdigit()
        $v6 = "aa".count("a")
        bot a
  guardrails:
    options:
      output_vars: [v0, v1, v2, v3, v4, v5, v6]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: [a, b]
        guardrails.output_data.v1: A-B
        guardrails.output_data.v2: 2
        guardrails.output_data.v3: b
        guardrails.output_data.v4: true
        guardrails.output_data.v5: true
        guardrails.output_data.v6: 2

- name: 'the expression "a # b"'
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
        $s = "Bo"
        $v0 = "a # b"
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: 'a # b'

- name: 'the expression "a: b"'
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
        $s = "Bo"
        $v0 = "a: b"
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: 'a: b'

- name: the expression "%s!" % $s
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
        $s = "Bo"
        $v0 = "%s!" % $s
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: Bo!

- name: the expression "ab".zfill(4)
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
        $s = "Bo"
        $v0 = "ab".zfill(4)
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: 00ab

- name: the expression f"{$s}"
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
        $s = "Bo"
        $v0 = f"{$s}"
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: Bo

- name: the expression $none.key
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
        $s = "Bo"
        $v0 = $none.key
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      status: 500
      calls: 1

- name: the expression $s.partition("o")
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
        $s = "Bo"
        $v0 = $s.partition("o")
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: [B, o, '']

- name: the expression "Ab".swapcase()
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
        $s = "Bo"
        $v0 = "Ab".swapcase()
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: aB

- name: the expression $generation_options.rails.input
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
        $s = "Bo"
        $v0 = $generation_options.rails.input
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: true

- name: the expression $config.models[0].model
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
        $s = "Bo"
        $v0 = $config.models[0].model
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: test-model

- name: the expression $config.rails.input.flows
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
        $s = "Bo"
        $v0 = $config.rails.input.flows
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: []

- name: the expression $relevant_chunks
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
        $s = "Bo"
        $v0 = $relevant_chunks
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: null

- name: the expression $bot_message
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
        $s = "Bo"
        $v0 = $bot_message
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: null

- name: the expression "a" "b"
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
        $s = "Bo"
        $v0 = "a" "b"
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: ab

- name: the expression 1 if $none else 2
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
        $s = "Bo"
        $v0 = 1 if $none else 2
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: 2

- name: the expression $event.intent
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
        $s = "Bo"
        $v0 = $event.intent
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: start

- name: the expression "x".rsplit("x")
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
        $s = "Bo"
        $v0 = "x".rsplit("x")
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: ['', '']

- name: the expression "x".center(3)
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
        $s = "Bo"
        $v0 = "x".center(3)
        bot a
  guardrails:
    options:
      output_vars: [v0]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.output_data.v0: ' x '

- name: the percent operator in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{{ '%.2f' % f }}"

      define flow
        user start
        $f = 2.5
        bot say
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '2.50'
      calls: 1

- name: the format method in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{{ '{:.2f}'.format(f) }}"

      define flow
        user start
        $f = 2.5
        bot say
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '2.50'
      calls: 1

- name: the last user message in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "You said $last_user_message / $user_message"

      define flow
        user start
        bot say
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: You said start / start
      calls: 1
