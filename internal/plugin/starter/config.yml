# A config to try the plugin with. In a config of your own, list the plugin's path instead of ".".
plugins: [.]

rails:
  input:
    - check: NAME
      word: zebra
  output:
    - check: NAME
      word: zebra
