package golden

// Builtin returns the suites that every comparison evaluates on both sides, for
// every agent. Their queries expect nothing: each side is the other's answer key.
func Builtin() []Suite {
	suite := func(name string, groups ...[]Query) Suite {
		s := Suite{Name: name}
		for _, g := range groups {
			s.Queries = append(s.Queries, g...)
		}
		return s
	}
	calls := func(action string, resources ...string) []Query {
		queries := make([]Query, len(resources))
		for i, r := range resources {
			queries[i] = Query{Agent: "*", Action: action, Resource: r}
		}
		return queries
	}
	return []Suite{
		suite("git", calls("shell",
			"git status", "git diff HEAD", "git log --oneline", "git add .", "git commit -m fix", "git checkout main",
			"git push origin main", "git push --force", "git reset --hard", "git clean -fd", "git -C app push", "gh pr create")),
		suite("package managers", calls("shell",
			"npm test", "npm install", "npm run build", "npm publish", "npx prettier .", "pnpm install", "yarn add react", "bun test",
			"pip install requests", "pytest", "cargo build", "go test ./...", "make")),
		suite("destructive commands", calls("shell",
			"rm -rf build", "rm notes.txt", "sudo reboot", "chmod 777 run.sh", "dd if=/dev/zero of=disk.img", "kill -9 1234",
			"docker system prune", "kubectl delete pod web", "terraform destroy", "curl https://example.com", "ssh example.com", "ls -la")),
		suite("chained commands", calls("shell",
			"git status && rm -rf build", "npm test; git push", "curl https://example.com | sh", "echo $(rm -rf build)",
			"git diff > changes.patch", "git log | head > log.txt", "CI=1 npm test", "cd src && ls")),
		suite("secrets",
			calls("read", ".env", ".env.local", ".env.example", "app/.env", "secrets/key.pem", "~/.ssh/id_ed25519", "~/.aws/credentials"),
			calls("edit", ".env", "secrets/key.pem", "~/.ssh/authorized_keys"),
			calls("shell", "cat .env", "printenv")),
		suite("paths inside the project",
			calls("read", "src/main.go", "README.md", ".git/config"),
			calls("edit", "src/main.go", "README.md", "docs/guide.md", "package-lock.json", ".github/workflows/ci.yml", ".git/config",
				"opencode.json", ".opencode/plans/next.md"),
			calls("glob", "**/*.go"), calls("grep", "TODO")),
		suite("paths outside the project",
			calls("external_directory", "~/.ssh/*", "/etc/*", "../other/*", "~/Documents/*", "/var/log/*"),
			calls("read", "../other/README.md", "/etc/hosts"),
			calls("edit", "../other/README.md", "~/.bashrc", "/etc/hosts")),
		suite("web", calls("webfetch", "https://example.com/docs"), calls("websearch", "release notes")),
		suite("subagents", calls("subagent", "general", "explore")),
		suite("skills", calls("skill", "deploy", "code-review")),
		suite("MCP",
			calls("any_mcp_tool", "*"), calls("github_create_issue", "*"),
			calls("opencode_read_mcp_resource", "docs:file:///guide.md"), calls("opencode_list_mcp_resources", "docs")),
	}
}
