jobs:
  store: ./jobs
