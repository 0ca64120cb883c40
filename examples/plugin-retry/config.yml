# Asks the model again until the Python in its answer can be parsed.
plugins: [.]

rails:
  output:
    - check: valid_python
      retries: 3
      message: I could not write working code for that.
