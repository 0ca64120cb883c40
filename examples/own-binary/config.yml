# For the binary that main.go builds: only that one has the own_orders check.
rails:
  input:
    - own_orders
  output:
    - check: own_orders
      action: redact
