name: ReproForge
description: Runs a bug report in a Docker sandbox, says whether the reported failure happens, and uploads the evidence.
branding:
  icon: repeat
  color: orange

# The defaults are in the binary. docs/action.md has more on each input.
inputs:
  issue-url:
    description: The issue to run, as a URL, OWNER/REPO#N or a number. Issue and comment events bring their own.
  github-token:
    description: Reads the repository and the issue, and writes the comment.
    default: ${{ github.token }}
  post-comment:
    description: true to keep one comment with the result on the issue. Off by default.
  close-fixed:
    description: true to close an issue that is proven fixed, with the evidence in its comment. Off by default.
  label:
    description: The label that starts a run, or whose issues a sweep runs. The default is repro.
  status-labels:
    description: true to label the issue with its status, such as repro:reproduced. Off by default.
  rerun-on-reply:
    description: true to run again when the reporter edits or replies while the label is on. Off by default.
  mode:
    description: What to do, reproduce, control-group, sweep or cache. The default is reproduce.
  reports:
    description: For a sweep, a folder of report files in the workspace, in place of the issues that have the label.
  shard:
    description: For a sweep, the part to run, as I/N.
  merge:
    description: For a sweep, true to join the shards of this workflow run, or a folder that holds their results.
  rerun:
    description: For a sweep, true to run unchanged reports too.

  revision:
    description: The branch, tag or commit to test. For an issue, the default is the default branch.
  image:
    description: The sandbox's image, in place of the configured or detected one.
  config:
    description: A configuration file in the workspace, in place of the repository's .reproforge.yml.
  command:
    description: The reproducer, one shell command to a line, in place of the report's own code.
  reported-at:
    description: When the report was written, as a day or in RFC 3339. The default is the issue's own date.
  attach:
    description: Files, folders or archives that the report links to, from disk, one to a line.
  follow-links:
    description: Fetch the code that the issue links to. The default is true.
  actual:
    description: The wrong result, where the report leaves a doubt.
  expected:
    description: The right result, where the report leaves a doubt.
  dry-run:
    description: true to write what would be run to the summary, and to run and post nothing.
  attempts:
    description: How many times to run the reproducer.
  jobs:
    description: How many attempts run side by side.
  timeout:
    description: The seconds that each attempt may take.
  seed:
    description: The seed of every attempt, as recorded for an earlier one. By default each draws its own.
  setup-network:
    description: The network while dependencies are installed. Most projects need allowlist, which reaches the package registries alone.
  as-of:
    description: The day whose dependencies are installed. The default is today, or the commit's day where today's do not work.
  allow-network:
    description: true to let the configuration of another repository turn the network on.
  harness:
    description: The coding agent that looks for a reproducer when the report has no code, such as codex.
  harness-image:
    description: The image that holds the agent. The default is the sandbox's image.
  minimize:
    description: true to shrink the reproducer while it fails the same way.
  bisect:
    description: true to find the commit that caused the bug, or the one that fixed it.
  good:
    description: A revision without the bug, to bisect from.
  fix:
    description: A revision, or a patch file in the workspace, that is checked for curing the bug.
  output:
    description: The bundle's folder in the workspace. The default is .reproforge.
  no-cache:
    description: true to set up anew.
  fail-on:
    description: The statuses that fail the step, with commas between. The default is the two that end in -failure.

outputs:
  status:
    description: The verdict, such as reproduced or not-reproduced. Empty when the event started no run.
  fix-status:
    description: The result of a fix check, such as fixed or not-fixed.
  fingerprint:
    description: The fingerprint of the failure that was observed.
  reproduction-rate:
    description: The share of the attempts that matched the report, from 0 to 1.
  run-id:
    description: The run's id.
  bundle-path:
    description: The bundle's folder, from the workspace.
  artifact-url:
    description: Where the bundle can be downloaded.
  comment-url:
    description: The comment with the result.

runs:
  using: docker
  image: Dockerfile
