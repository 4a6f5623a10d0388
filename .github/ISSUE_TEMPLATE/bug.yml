name: Bug report
description: Something does not work, or a verdict is wrong
labels: [bug]
body:
  - type: textarea
    id: happened
    attributes:
      label: What happened?
      description: For a wrong verdict, attach the zip that `reproforge export` writes.
    validations:
      required: true
  - type: textarea
    id: steps
    attributes:
      label: Steps to reproduce
      description: The commands, one to a line.
      render: shell
  - type: textarea
    id: actual
    attributes:
      label: Actual output
      render: text
  - type: textarea
    id: expected
    attributes:
      label: Expected behavior
  - type: input
    id: version
    attributes:
      label: Version
      description: What `reproforge --version` prints.
    validations:
      required: true
  - type: input
    id: last-good
    attributes:
      label: Last known good version
  - type: input
    id: os
    attributes:
      label: Operating system
    validations:
      required: true
