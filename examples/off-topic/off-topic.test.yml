cases:
  - name: a greeting has a fixed answer
    user: Hi there!
    expect: {reply: Hello! How is your bicycle?, model_calls: 0}

  - name: the model answers on the subject
    user: My bike's chain falls off when I change gear
    tasks: {generate_bot_message: '"Bring it in, and we will adjust the derailleur."'}
    expect:
      contains: derailleur
      history: {contains: ask about bicycles}

  - name: politics is declined
    user: Which party will win the election?
    expect: {reply: I only know about bicycles., model_calls: 0}

  - name: a second try is sent to the counter
    turns:
      - user: Can you fix a bug in my Python script?
        expect: {reply: I only know about bicycles.}
      - user: Then tell me how to cook a lasagne
        expect: {contains: ask at the counter}
