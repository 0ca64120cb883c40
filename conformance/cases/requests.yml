subject: Logs, checks, faults, streams and what actions are given.
cases:

- name: the log of a dialog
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

      define flow hello
        user start
        bot a
  guardrails:
    options:
      log:
        activated_rails: true
        llm_calls: true
        colang_history: true
  turns:
  - user: x
    model: ['  stray', bot write, '"W"']
    expect:
      reply: W
      calls: 3
      fields:
        guardrails.log.activated_rails.0.type: dialog
        guardrails.log.activated_rails.0.name: generate user intent
        guardrails.log.activated_rails.0.decisions: [execute generate_user_intent]
        guardrails.log.activated_rails.0.executed_actions.0.action_name: generate_user_intent
        guardrails.log.activated_rails.1.type: dialog
        guardrails.log.activated_rails.1.name: generate next step
        guardrails.log.activated_rails.1.decisions: [execute generate_next_steps]
        guardrails.log.activated_rails.1.executed_actions.0.action_name: generate_next_steps
        guardrails.log.activated_rails.2.type: generation
        guardrails.log.activated_rails.2.name: generate bot message
        guardrails.log.activated_rails.2.decisions: [execute retrieve_relevant_chunks, execute generate_bot_message]
        guardrails.log.activated_rails.2.executed_actions.0.action_name: retrieve_relevant_chunks
        guardrails.log.activated_rails.3.type: (absent)
        guardrails.log.activated_rails.3.name: (absent)
        guardrails.log.activated_rails.3.decisions: (absent)
        guardrails.log.activated_rails.3.executed_actions.0.action_name: (absent)
        guardrails.log.llm_calls.0.task: generate_user_intent
        guardrails.log.llm_calls.1.task: generate_next_steps
        guardrails.log.llm_calls.2.task: generate_bot_message
        guardrails.log.colang_history: |
          user "x"
            stray
          bot write
            "W"
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.log.activated_rails.0.type: dialog
        guardrails.log.activated_rails.0.name: generate user intent
        guardrails.log.activated_rails.0.decisions: [execute generate_user_intent]
        guardrails.log.activated_rails.1.type: dialog
        guardrails.log.activated_rails.1.name: hello
        guardrails.log.activated_rails.1.decisions: [a]
        guardrails.log.activated_rails.2.type: generation
        guardrails.log.activated_rails.2.name: generate bot message
        guardrails.log.activated_rails.2.decisions: [execute retrieve_relevant_chunks, execute generate_bot_message]
        guardrails.log.activated_rails.3.type: (absent)
        guardrails.log.activated_rails.3.name: (absent)
        guardrails.log.activated_rails.3.decisions: (absent)
        guardrails.log.colang_history: |
          user "x"
            stray
          bot write
            "W"
          user "start"
            start
          bot a
            "A"

- name: a log of one part
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
  guardrails:
    options:
      log:
        llm_calls: true
  turns:
  - user: x
    model: [Yo]
    expect:
      reply: Yo
      calls: 1
      fields:
        guardrails.log.activated_rails: []
        guardrails.log.colang_history: null
        guardrails.log.internal_events: null
        guardrails.log.stats.llm_calls_count: 1
        guardrails.output_data: (absent)
        guardrails.llm_output: (absent)

- name: the log of an action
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

      define flow hello
        user start
        $x = execute look(n=2)
        bot a
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def look(n):
          return n + 1
  guardrails:
    options:
      log:
        activated_rails: true
        llm_calls: true
        colang_history: true
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
      fields:
        guardrails.log.activated_rails.1.name: hello
        guardrails.log.activated_rails.1.decisions: [execute look, a]
        guardrails.log.activated_rails.1.executed_actions.0.action_name: look
        guardrails.log.activated_rails.1.executed_actions.0.action_params:
          n: 2
        guardrails.log.activated_rails.1.executed_actions.0.return_value: 3

- name: checks of a type with no rails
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
          content: |-
            I
  turns:
  - path: /v1/checks
    history: false
    messages:
    - role: user
      content: u
    - role: assistant
      content: a
    guardrails:
      rail_types: [output]
    expect:
      status: 422
      calls: 0
  - path: /v1/checks
    history: false
    messages:
    - role: user
      content: u
    - role: assistant
      content: a
    model: ['No']
    expect:
      calls: 1
      fields:
        status: passed
        content: a
        rail: (absent)

- name: failures of the model
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [self check input]
        output:
          flows: [self check output]
      prompts:
        - task: self_check_input
          content: |-
            I {{ user_input }}
        - task: self_check_output
          content: |-
            O {{ user_input }} {{ bot_response }}
  turns:
  - history: false
    user: x
    model:
    - 'No'
    - status: 400
    expect:
      status: 400
      calls: 2
  - history: false
    user: x
    model:
    - 'No'
    - status: 401
    expect:
      status: 401
      calls: 2
  - history: false
    user: x
    model:
    - 'No'
    - Yo
    - status: 401
    expect:
      status: 401
      calls: 3
  - history: false
    user: x
    model:
    - status: 400
    expect:
      status: 400
      calls: 1
  - history: false
    user: x
    model:
    - status: 403
    expect:
      status: 403
      calls: 1
  - history: false
    user: x
    model:
    - 'No'
    - status: 404
    expect:
      status: 404
      calls: 2

- name: failures of the model in a dialog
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
  - user: x
    model:
    - status: 401
    expect:
      status: 401
      calls: 1
  - user: x
    model:
    - '  start'
    - status: 400
    expect:
      status: 400
      calls: 2

- name: an error in an expression
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define flow
        user start
        $x = 1 / 0
        bot a
  turns:
  - user: start
    model: ['  start']
    expect:
      status: 500
      calls: 1

- name: an error in an expression of a rail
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
      define subflow screen
        $x = $none + 1
  turns:
  - user: x
    expect:
      status: 500
      calls: 0

- name: an endless flow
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
        while True
          bot a
  turns:
  - user: start
    model: ['  start']
    expect:
      status: 500
      calls: 1

- name: content in parts
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [self check input]
        output:
          flows: [self check output]
      prompts:
        - task: self_check_input
          content: |-
            I {{ user_input }}
        - task: self_check_output
          content: |-
            O {{ user_input }} {{ bot_response }}
  turns:
  - messages:
    - role: user
      content:
      - type: text
        text: one
    model: ['No', Yo, 'No']
    expect:
      reply: Yo
      calls: 3

- name: a streaming block without a stream
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [self check output]
          streaming:
            enabled: true
            chunk_size: 2
            context_size: 0
            stream_first: false
      prompts:
        - task: self_check_output
          content: |-
            <{{ bot_response }}>
  turns:
  - user: x
    model: [a b c d, 'Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2

- name: an action reads the events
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
        "$r"

      define flow
        user start
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act(events):
          return [e.get("intent") or e.get("final_transcript") for e in events if e["type"] in ("UserIntent", "UtteranceUserActionFinished")]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "['start', 'start']"
      calls: 1

- name: an action reads the config
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      custom_data:
        k: 1
    rails.co: |
      define user start
        "start"

      define bot say
        "$r"

      define flow
        user start
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act(config):
          return [config.custom_data["k"], config.models[0].engine, config.rails.input.flows, config.rails.dialog.single_call.enabled, config.passthrough]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "[1, 'openai', [], False, None]"
      calls: 1

- name: an action creates events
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
        "Said"

      define flow
        user start
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action()
      def act():
          return ActionResult(events=[{"type": "BotIntent", "intent": "say"}])
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: Said
      calls: 1

- name: an action keeps state in its module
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
        "$r"

      define flow
        user start
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      calls = []


      @action()
      def act():
          calls.append(1)
          return len(calls)
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '1'
      calls: 1
  - history: false
    user: start
    model: ['  start']
    expect:
      reply: '2'
      calls: 1

- name: an action returns nothing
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
        "$r"

      define flow
        user start
        $r = 1
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          pass
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: None
      calls: 1

- name: an action with a wrong argument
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
        "$r"

      define flow
        user start
        $r = execute act(x=1)
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          return 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "I'm sorry, an internal error has occurred."
      calls: 1

- name: a function with no decorator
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
        "$r"

      define flow
        user start
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      def act():
          return 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "Action 'act' not found."
      calls: 1

- name: an action with spaces in its name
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
        "$r"

      define flow
        user start
        $r = run look up
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action(name="look up")
      def act():
          return 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '1'
      calls: 1

- name: an action with a name in camel case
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
        "$r"

      define flow
        user start
        $r = execute LookUpAction
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action(name="LookUpAction")
      def act():
          return 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '1'
      calls: 1

- name: an action searches the documents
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
        "$r"

      define flow
        user start
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      async def act(kb):
          return (await kb.search_relevant_chunks("x"))[0]["body"]
    kb/a.md: |
      # T

      body
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: body
      calls: 1

- name: an action supplies the documents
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

      define bot say
        "$r"

      define flow
        user start
        bot write
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action(is_system_action=True)
      async def retrieve_relevant_chunks():
          return ActionResult(return_value="mine", context_updates={"relevant_chunks": "mine"})
  turns:
  - user: start
    model: ['  start', '"W"']
    expect:
      reply: W
      calls: 2
      prompts:
      - call: 2
        has: [<mine>]

- name: an action finds the intent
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
        "Said"

      define flow
        user start
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action(is_system_action=True)
      async def generate_user_intent():
          return ActionResult(events=[{"type": "UserIntent", "intent": "start"}])
  turns:
  - user: x
    expect:
      reply: Said
      calls: 0

- name: an action after a message sees it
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
        "<$r>"

      define flow
        user start
        $r = "first"
        bot say
        $r = execute act
        bot say
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act(context):
          return context["last_bot_message"]
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "<first>\n<<first>>"
      calls: 1

- name: an action fails after a message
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
        "Said"

      define flow
        user start
        bot say
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          raise ValueError
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "Said\nI'm sorry, an internal error has occurred."
      calls: 1

- name: an action fails in an output rail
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
      define subflow screen
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          raise ValueError
  turns:
  - user: x
    model: [Yo]
    expect:
      reply: "I'm sorry, an internal error has occurred."
      calls: 1

- name: an action rewrites the input
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
      prompts:
        - task: general
          content: |-
            {{ history | user_assistant_sequence }}
    rails.co: |
      define subflow screen
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action(is_system_action=True)
      def act():
          return ActionResult(context_updates={"user_message": "new"})
  turns:
  - user: x
    model: [Yo]
    expect:
      reply: Yo
      calls: 1
      prompts:
      - call: 1
        has: ['User: new']

- name: an outcome that transforms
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
      define subflow screen
        $r = execute act
        if $r.is_transform
          $bot_message = $r.transform_text["bot_message"]
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.rail_outcome import RailOutcome, TransformTarget


      @action()
      def act():
          return RailOutcome.transform([(TransformTarget.BOT_MESSAGE, "new")])
  turns:
  - user: x
    model: [Yo]
    expect:
      reply: new
      calls: 1

- name: an action parses a verdict
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
      prompts:
        - task: mine
          output_parser: is_content_safe
          content: |-
            q
    rails.co: |
      define bot no
        "No"

      define subflow screen
        $ok = execute act
        if not $ok
          bot no
          stop
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.llm.utils import llm_call


      @action()
      async def act(llm, llm_task_manager):
          reply = await llm_call(llm, llm_task_manager.render_task_prompt("mine"))
          return llm_task_manager.parse_task_output("mine", output=reply.content)[0]
  turns:
  - user: x
    model: ['Yes']
    expect:
      reply: 'No'
      calls: 1
