subject: Events that flows and actions raise, and what actions return.
cases:

- name: a handler comes before the flow whose action raised its event
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define bot paid
        "Paid."

      define bot denied
        "Denied."

      define flow buy
        user order
        execute screen
        bot paid

      define flow fraud
        event Fraud
        bot denied
        stop
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action()
      async def screen():
          return ActionResult(events=[{"type": "Fraud"}])
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: Denied.
      calls: 1

- name: a handler comes before the flow that created its event
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define bot paid
        "Paid."

      define bot denied
        "Denied."

      define flow buy
        user order
        create event Fraud
        bot paid

      define flow fraud
        event Fraud
        bot denied
        stop
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: Denied.
      calls: 1

- name: an event of a rail starts its handler
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - screen
    rails.co: |
      define bot denied
        "Denied."

      define subflow screen
        if $user_message == "bad"
          create event Fraud

      define flow fraud
        event Fraud
        bot denied
        stop
  turns:
  - user: fine
    model: [An answer.]
    expect:
      reply: An answer.
      calls: 1
  - user: bad
    history: false
    expect:
      reply: Denied.
      calls: 0

- name: an action of a rail refuses by an intent
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - screen
    rails.co: |
      define subflow screen
        if $user_message == "bad"
          execute refuse
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action()
      async def refuse():
          return ActionResult(events=[{"type": "BotIntent", "intent": "refuse to respond"}])
  turns:
  - user: fine
    model: [An answer.]
    expect:
      reply: An answer.
      calls: 1
  - user: bad
    history: false
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0

- name: an action stops the turn by an intent
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define bot paid
        "Paid."

      define flow buy
        user order
        execute refuse
        bot paid
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action()
      async def refuse():
          said = {"type": "StartUtteranceBotAction", "script": "No."}
          return ActionResult(events=[said, {"type": "BotIntent", "intent": "stop"}])
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: No.
      calls: 1

- name: a verdict is a property of the result
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - screen
    rails.co: |
      define subflow screen
        $verdict = execute judge(text=$user_message)
        if $verdict.blocked
          bot refuse to respond
          stop
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      class Verdict:
          def __init__(self, text):
              self._text = text

          @property
          def blocked(self):
              return self._text == "bad"


      @action()
      async def judge(text):
          return Verdict(text)
  turns:
  - user: fine
    model: [An answer.]
    expect:
      reply: An answer.
      calls: 1
  - user: bad
    history: false
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 0

- name: a result keeps its type among the events
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define flow buy
        user order
        execute deny
        $seen = execute recall
        bot $seen
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult


      @action()
      async def deny():
          return False


      @action()
      async def recall(events):
          results = [e["return_value"] for e in events if e.get("action_name") == "deny" and "return_value" in e]
          return repr(results)
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: '[False]'
      calls: 1

- name: a message that is None
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define flow buy
        user order
        $reply = None
        bot $reply
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: "I'm not sure what to say."
      calls: 1

- name: the last message is known in the next turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user order
        "order"

      define user again
        "again"

      define bot paid
        "Paid."

      define bot repeat
        "I said: $bot_message"

      define flow buy
        user order
        bot paid

      define flow repeat
        user again
        bot repeat
  turns:
  - user: order
    model: ['  order']
    expect:
      reply: Paid.
      calls: 1
  - user: again
    model: ['  again']
    expect:
      reply: 'I said: Paid.'
      calls: 1

- name: a general prompt stops at the next turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      prompts:
        - task: general
          content: "{{ history | user_assistant_sequence }}"
    rails.co: |
      define bot unused
        "Unused."
  turns:
  - user: hello
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
      prompts:
      - call: 1
        body:
          stop: ['User:']
