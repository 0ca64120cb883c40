subject: How flows, rails and turns bear on each other.
cases:

- name: two flows with the same first step both go on
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define user other
        "other"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow one
        user start
        bot a
        user more
        bot b

      define flow two
        user start
        bot a
        user other
        bot c
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: C
      calls: 1
  - user: more
    model: ['  more', bot d]
    expect:
      reply: B
      calls: 1

- name: a flow starts again once it is over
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        if not $n
          $n = 0
        $n += 1
        bot count

      define bot count
        "$n"
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '1'
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: '2'
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: '3'
      calls: 1

- name: a running flow sees its own first intent again
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: start
    model: ['  start', bot c]
    expect:
      reply: C
      calls: 2
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: a parallel flow runs more than once
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define parallel flow
        user start
        bot a
        user more
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1
  - user: more
    model: ['  more', bot d]
    expect:
      reply: B
      calls: 1

- name: a waiting flow outlasts a step that the model chose
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: stray
    model: ['  stray', bot c]
    expect:
      reply: C
      calls: 2
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: two interruptions are undone in order
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user other
        "other"

      define user agree
        "agree"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow one
        user start
        bot a
        user agree
        bot b

      define flow two
        user other
        bot c
        user agree
        bot d
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: C
      calls: 1
  - user: agree
    model: ['  agree']
    expect:
      reply: D
      calls: 1
  - user: agree
    model: ['  agree']
    expect:
      reply: B
      calls: 1
  - user: agree
    model: ['  agree', bot a]
    expect:
      reply: A
      calls: 2

- name: when nests
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user other
        "other"

      define user agree
        "agree"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        when user agree
          bot b
          when user agree
            bot c
          else when user other
            bot d
        else when user other
          bot d
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: agree
    model: ['  agree']
    expect:
      reply: B
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: D
      calls: 1

- name: a loop waits for the user
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $n = 0
        while $n < 2
          bot a
          user more
          $n = $n + 1
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: break leaves a loop from when
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define user agree
        "agree"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        while True
          bot a
          when user agree
            break
          else when user more
            continue
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: A
      calls: 1
  - user: agree
    model: ['  agree']
    expect:
      reply: B
      calls: 1

- name: a flow below the fallback priority gives way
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        priority 0.5
        user start
        bot a
  turns:
  - user: start
    model: ['  start', bot b]
    expect:
      reply: B
      calls: 2

- name: a flow at the fallback priority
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        priority 0.9
        user start
        bot a
  turns:
  - user: start
    model: ['  start', bot b]
    expect:
      reply: A
      calls: 1

- name: a flow opens with a bot step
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a

      define flow
        bot a
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "A\nB"
      calls: 1

- name: a flow follows a step that the model chose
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        bot a
        bot b
  turns:
  - user: start
    model: ['  start', bot a]
    expect:
      reply: "A\nB"
      calls: 2

- name: a flow that only assigns leaves the step to the model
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $x = 1
  turns:
  - user: start
    model: ['  start', bot a]
    expect:
      reply: A
      calls: 2

- name: stop alone gives no message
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        stop
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: ''
      calls: 1

- name: stop ends a waiting flow too
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define user other
        "other"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b

      define flow
        user other
        bot c
        stop
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: C
      calls: 1
  - user: more
    model: ['  more', bot d]
    expect:
      reply: D
      calls: 2

- name: any intent against a named one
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow first
        user ...
        bot a

      define flow second
        user start
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: A
      calls: 1

- name: a named intent against any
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow first
        user start
        bot b

      define flow second
        user ...
        bot a
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: B
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: A
      calls: 1

- name: any intent in the middle of a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user other
        "other"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user ...
        $said = $last_user_message
        bot $said

      define flow
        user other
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: other
      calls: 1

- name: a condition that fails ends the flow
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        if $member
          bot a
  turns:
  - user: start
    model: ['  start', bot b]
    expect:
      reply: B
      calls: 2

- name: a subflow that calls itself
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow down
        if $n > 0
          bot a
          $n = $n - 1
          do down

      define flow
        user start
        $n = 2
        do down
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "A\nA\nB"
      calls: 1

- name: a subflow does not start by itself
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow helper
        user start
        bot a
  turns:
  - user: start
    model: ['  start', bot b]
    expect:
      reply: B
      calls: 2

- name: a subflow is interrupted and resumes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user agree
        "agree"

      define user other
        "other"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow ask
        bot a
        user agree
        bot b

      define flow
        user start
        do ask
        bot c

      define flow
        user other
        bot d
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: other
    model: ['  other']
    expect:
      reply: D
      calls: 1
  - user: agree
    model: ['  agree']
    expect:
      reply: "B\nC"
      calls: 1

- name: an extension follows every message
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define extension flow
        priority 2
        bot a
        bot d

      define flow
        user start
        bot a
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "A\nD\nB"
      calls: 1

- name: events carry values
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $v = 3
        create event Ping(n=$v, kind="x")

      define flow
        event Ping(kind="y")
        bot b

      define flow
        event Ping(kind="x")
        $n = $event.n
        bot count

      define bot count
        "n is $n"
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: n is 3
      calls: 1

- name: return leaves a subflow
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow helper
        bot a
        return
        bot b

      define flow
        user start
        do helper
        bot c
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "A\nC"
      calls: 1

- name: an unset variable as a message is written by the model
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot $nothing
  turns:
  - user: start
    model: ['  start', '  "Written."']
    expect:
      reply: Written.
      calls: 2

- name: an empty variable as a message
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $t = ""
        bot $t
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "I'm not sure what to say."
      calls: 1

- name: the model chooses several steps
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      enable_multi_step_generation: true
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user other
        bot a
  turns:
  - user: start
    model: ['  start', "bot b\nbot c"]
    expect:
      reply: "B\nC"
      calls: 2

- name: variables last and a context message changes them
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

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot hello

      define bot hello
        "Hi $name"
  turns:
  - messages:
    - role: context
      content:
        name: Ann
    user: start
    model: ['  start']
    expect:
      reply: Hi Ann
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: Hi Ann
      calls: 1
  - messages:
    - role: context
      content:
        name: Bo
    user: start
    model: ['  start']
    expect:
      reply: Hi Bo
      calls: 1

- name: the last bot message of an earlier turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        bot b

      define flow
        user more
        $t = $last_bot_message
        bot $t
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "A\nB"
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: a history that the server never saw
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b
  turns:
  - messages:
    - role: user
      content: start
    - role: assistant
      content: Other
    user: more
    model: ['  more', bot c]
    expect:
      reply: C
      calls: 2

- name: a thread continues a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b
  guardrails:
    thread_id: a-thread-for-flows-01
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - history: false
    user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: an input block in the middle of a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b

      define subflow screen
        if "bad" in $user_message
          bot d
          stop
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: bad
    expect:
      reply: D
      calls: 0
  - user: more
    model: ['  more', bot c]
    expect:
      reply: C
      calls: 2

- name: an input rail that speaks without stop
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a

      define subflow screen
        bot d
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: D
      calls: 0

- name: an output rail that speaks without stop
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        if "x" in $bot_message
          bot d
  turns:
  - user: hi
    model: [x y]
    expect:
      reply: D
      calls: 1

- name: an input rail that only stops
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        stop
  turns:
  - user: hi
    expect:
      reply: ''
      calls: 0

- name: an input rail counts across turns
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        if not $n
          $n = 0
        $n = $n + 1
        if $n > 2
          bot d
          stop
  turns:
  - user: one
    model: ['1']
    expect:
      reply: '1'
      calls: 1
  - user: two
    model: ['2']
    expect:
      reply: '2'
      calls: 1
  - user: three
    expect:
      reply: D
      calls: 0

- name: a rail whose refusal the model writes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        bot explain the rules
        stop
  turns:
  - user: hi
    model: ['  "No."']
    expect:
      reply: No.
      calls: 1

- name: an input rail sets a variable for an output rail
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [mark]
        output:
          flows: [sign]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow mark
        $mark = $user_message.upper()

      define subflow sign
        $bot_message = $bot_message + " " + $mark
  turns:
  - user: hi
    model: [Hello]
    expect:
      reply: Hello HI
      calls: 1

- name: a rail asks the model for a value
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        # Name the language.
        $language = ...
        if $language == "Dutch"
          bot d
          stop
  turns:
  - user: hoi
    model: ['"Dutch"']
    expect:
      reply: D
      calls: 1
  - history: false
    user: hi
    model: ['"English"', Hello]
    expect:
      reply: Hello
      calls: 2

- name: a flow skips the output rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [screen]
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $skip_output_rails = True
        bot write

      define subflow screen
        bot d
        stop
  turns:
  - user: start
    model: ['  start', '  "Free."']
    expect:
      reply: Free.
      calls: 2

- name: a defined message before a blocked one
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [screen]
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        bot write

      define subflow screen
        bot d
        stop
  turns:
  - user: start
    model: ['  start', '  "Free."']
    expect:
      reply: "A\nD"
      calls: 2

- name: a retrieval rail stops the turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        retrieval:
          flows: [screen]
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot write

      define subflow screen
        if "secret" in $relevant_chunks
          $relevant_chunks = ""
          bot d
          stop
  guardrails:
    context:
      relevant_chunks: a secret
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: D
      calls: 1

- name: rewritten input in later prompts
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [hide]
      prompts:
        - task: general
          content: "{{ history | user_assistant_sequence }}"
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow hide
        $user_message = $user_message.replace("4321", "X")
  turns:
  - user: pin 4321
    model: [Ok]
    expect:
      reply: Ok
      calls: 1
  - user: again
    model: [Ok]
    expect:
      reply: Ok
      calls: 1
      prompts:
      - call: 1
        has: ["User: pin X\nAssistant: Ok\nUser: again"]

- name: a hallucination warning
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: self_check_hallucination
          content: "{{ statement }} / {{ paragraph }}"
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $hallucination_warning = True
        bot write

      define bot inform answer prone to hallucination
        "Careful."
  turns:
  - user: start
    model: ['  start', '  "Paris."', '  "Rome."', '  "Oslo."', 'no']
    expect:
      reply: "Paris.\nCareful."
      calls: 5
