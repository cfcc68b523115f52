# Users keep files like this one, so every later release must read it. Do not edit it.
version: 1
queries:
  - { shell: git push origin main, expect: deny }
  - { agent: reviewer, read: src/main.go, expect: allow }
  - { agent: "*", every: { shell: "git push *" }, expect: [ask, deny], note: People push. }
  - { tool: github_create_issue, expect: ask }
  - agent: reviewer
    every:
      tool: "*"
    expect: deny
  - { shell: true, expect: allow }
