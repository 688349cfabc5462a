# Every role here is locked down: a call that it does not allow is refused and
# logged, and never waits for a person. Read `fleet diff`, then run `fleet sync`.
# Once a role has been at work, `fleet suggest` drafts the rules that it lacks.
version: 1

# Denied in every role, with no exceptions.
forbid:
  - Bash(sudo *)

# Under every role.
defaults:
  # What an agent hears with a refusal.
  message: >-
    The {{.Name}} role is locked down and nobody can approve this call.
    Go on with what the role allows, and say what you needed.
  deny:
    - rule: Bash(git push *)
      why: Commit your work, and leave the push to a person.

# Rules that roles share, through `use`.
profiles:
  read-git:
    allow:
      - Bash(git status)
      - Bash(git diff *)
      - Bash(git log *)

roles:
  # Its folder is roles/reviewer, unless `dir` names another.
  - name: reviewer
    use: [read-git]
    # Quote a rule that holds ": " or " #".
    allow:
      - Bash(gh pr view *)
    # Calls that `fleet check` puts to its model, and `fleet verify` to Claude Code.
    expect:
      allow:
        - Bash(git status)
      deny:
        - Bash(git push origin main)

  # A role that runs code gets a sandbox, and any command inside it. There a deny on
  # a command only steers the agent: the sandbox is what holds. It hides the home, and
  # reaches no host. On Linux it needs bubblewrap and socat.
  - name: coder
    allow: [Bash, Edit(/**)]
    # To use a toolchain from the home, write confine: {toolchains: [go, node, python, rust]}.
    confine: true
