# Answers frequent questions itself, with no call to the model.
plugins: [.]

rails:
  input:
    - check: faq
      entries:
        - question: What are your opening hours?
          answer: We are open from nine to five, Monday to Friday.
        - question: How do I return an order?
          answer: Send it back within 30 days, with the label from the box.
