- id: splitaudit
  name: splitaudit
  description: Finds risky train/test splits and data leaks in scripts and notebooks.
  entry: splitaudit check --only-discovered
  language: python
  files: (?i)\.(py|ipynb)$
  # One process reads the project once, and uses every core itself.
  require_serial: true
