rules:
  unpinned-uses:
    config:
      policies:
        # The examples name a release. Everything else is pinned by its commit.
        OWNER/reproforge: ref-pin
        "*": hash-pin
