# Scenarios of 2025-11-25 that need what mcpdual leaves out by design. If one passes, the run fails.
client:
  # It resumes a stream with GET and Last-Event-ID, which 2026-07-28 removed.
  - sse-retry
  # Its server sends elicitation/create as a request of its own, which 2026-07-28 replaced with input rounds.
  - elicitation-sep1034-client-defaults
