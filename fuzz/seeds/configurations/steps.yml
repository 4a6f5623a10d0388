tests: &tests
  - argv: [pytest, -q]
    cwd: lib
    env: {A: b}
reproduction: *tests
runtime_versions: {python: 3.12}
security:
  allowed_network_domains: ['*.example.com']
  forbidden_filesystem_paths: [~/keys]
