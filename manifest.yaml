# An example fleet. docs/reference/manifest.md describes every key, and docs/reference/actions.md says how to use it.
version: 1

# Denied in every role, with no exceptions.
forbid:
  - Bash(sudo *)
  - Read(~/.ssh/**)

defaults:
  message: >-
    The {{.Name}} role is locked down and nobody can approve this call.
    Go on with what the role allows, and tell {{.Vars.owner}} what you needed.
  vars:
    owner: the operator
  instructions: [roles/shared/unattended.md]
  deny:
    - rule: Bash(git push *)
      why: Work leaves only through the actions that the role allows.
    - Read(./.env)
  expect:
    deny:
      - Bash(sudo true)

# Only the actions that name a secret get its value.
secrets:
  github: {file: ~/.config/fleet/github.token}

# These run outside the sandbox. For github.com, write GH_TOKEN in place of GH_ENTERPRISE_TOKEN.
actions:
  push:
    description: Publish your commits on a branch whose name starts with agent/.
    push:
      url: https://git.example.com/acme/shop.git
      base: main
      branches: [agent/*]
      protect: [.github/**]
      token: github
    max_calls: 10
  open_pr:
    description: Open a draft pull request for a branch that you have pushed.
    params:
      branch: {description: The branch, pattern: 'agent/[\w.-]+', max_length: 100}
      title: {description: One line, pattern: '.+', max_length: 100}
      body: {description: What changed and why, max_length: 8000}
    command: [gh, pr, create, --draft, --repo, git.example.com/acme/shop, --base, main,
      "--head={{.Params.branch}}", "--title={{.Params.title}}", --body-file, "-"]
    stdin: "{{.Params.body}}"
    secrets: {GH_ENTERPRISE_TOKEN: github}
    max_calls: 1
  read_pr:
    description: Read the title and the description of the pull request.
    command: [gh, pr, view, "{{.Vars.pr}}", --repo, git.example.com/acme/shop, --json, "title,body,baseRefName"]
    secrets: {GH_ENTERPRISE_TOKEN: github}
    max_calls: 5
  read_diff:
    description: Read the changes of the pull request.
    command: [gh, pr, diff, "{{.Vars.pr}}", --repo, git.example.com/acme/shop]
    secrets: {GH_ENTERPRISE_TOKEN: github}
    max_calls: 5
  comment:
    description: Post your review on the pull request. You can do this once.
    params:
      body: {description: The review in Markdown, max_length: 8000}
    command: [gh, pr, comment, "{{.Vars.pr}}", --repo, git.example.com/acme/shop, --body-file, "-"]
    stdin: "{{.Params.body}}"
    secrets: {GH_ENTERPRISE_TOKEN: github}
    max_calls: 1

profiles:
  # Any command may run, in a sandbox that holds no secret and reaches no host.
  sandboxed:
    limits: {time: 30m, turns: 200, usd: 5, refusals: 25, concurrent: 4}
    confine:
      toolchains: [node]
    allow:
      - Bash
    expect:
      allow:
        - Bash(npm test)
      deny:
        - Bash(git push origin main)
        - WebFetch(https://example.com)
  # These have no wildcard, because options such as git diff --no-index read any file, the token's too.
  read-git:
    allow:
      - Bash(git status)
      - Bash(git log --stat -20)

roles:
  - name: reviewer
    use: [sandboxed]
    vars:
      pr: "" # Each run names its own: fleet run reviewer --var pr=12
    allow:
      - mcp__fleet__read_pr
      - mcp__fleet__read_diff
      - mcp__fleet__comment
    expect:
      deny:
        - mcp__fleet__push
        - Write(notes.md)

  - name: coder
    use: [sandboxed]
    skills: [roles/shared/commit-message]
    allow:
      - Edit(/**)
      - mcp__fleet__push
      - mcp__fleet__open_pr
    expect:
      deny:
        - mcp__fleet__comment

  # Runs no code, so it needs no sandbox.
  - name: docs
    use: [read-git]
    allow:
      - Edit(/docs/**)
    expect:
      allow:
        - Write(docs/guide.md)
      deny:
        - Write(main.go)
