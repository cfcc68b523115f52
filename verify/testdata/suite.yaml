queries:
  - { every: { shell: "git push *" }, expect: deny }
