# An example fleet. docs/manifest.md describes every key.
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
      why: Commit your work, and leave the push to the release role.
    - Read(./.env)
  expect:
    deny:
      - Bash(sudo true)

profiles:
  read-git:
    allow:
      - Bash(git status)
      - Bash(git diff *)
      - Bash(git log *)
  commit:
    use: [read-git]
    skills: [roles/shared/commit-message]
    allow:
      - Bash(git add *)
      - Bash(git commit *)

roles:
  - name: reviewer
    use: [read-git]
    allow:
      - Bash(gh pr view *)
      - Bash(gh pr diff *)
      - Bash(gh pr comment *)
    deny:
      - Bash(gh pr merge *)
    expect:
      allow:
        - Bash(gh pr diff 12)
      deny:
        - Bash(gh pr merge 12)
        - Write(notes.md)

  # Writes code and runs it, so it gets a sandbox, and any command inside it.
  - name: coder
    use: [commit]
    limits: {time: 30m, turns: 200, usd: 5, refusals: 25, concurrent: 4}
    confine:
      toolchains: [go]
    allow:
      - Bash
      - Edit(/**)
    expect:
      allow:
        - Bash(go test ./...)
      deny:
        - Bash(git push origin main)
        - WebFetch(https://example.com)

  - name: docs
    use: [commit]
    allow:
      - Edit(/docs/**)
    expect:
      allow:
        - Write(docs/guide.md)
      deny:
        - Write(main.go)

  - name: release
    use: [commit]
    vars:
      owner: the release manager
    except:
      - Bash(git push *)
    allow:
      - Bash(git tag *)
      - Bash(git push origin release)
    expect:
      allow:
        - Bash(git push origin release)
      deny:
        - Bash(git push origin main)
