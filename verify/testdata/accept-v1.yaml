# Users keep files like this one, so every later release must read it. Do not edit it.
version: 1
accept:
  - { agent: "*", action: shell, resource: "git push *", before: deny, after: allow, reason: The server guards main. }
  - { agent: build, tool: "github_*", before: ask, after: allow, reason: The token only reads. }
  - { agent: docs, before: absent, after: subagent, reason: A new agent. }
  - kind: mode
    agent: docs
    before: subagent
    after: all
    reason: People start it too.
  - { agent: build, cwd: app, action: edit, resource: "*.md", before: ask, after: allow, reason: Notes. }
