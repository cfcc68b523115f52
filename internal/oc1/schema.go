package oc1

import "github.com/permshift/permshift/internal/shape"

// The forms that OpenCode 1 accepts. It ignores members that are not listed.
// Where it also lowers an OpenCode 2 form, both are allowed.
var (
	effect = shape.Words("allow", "ask", "deny")
	texts  = shape.ListOf(shape.Text)
	labels = shape.MapOf(shape.Text)

	permissionShape = shape.Either(effect, shape.Fields{
		"todowrite": effect, "question": effect, "webfetch": effect, "websearch": effect, "doom_loop": effect,
	}.Rest(shape.Either(effect, shape.MapOf(effect))))
	toolsShape = shape.MapOf(shape.Bool)

	modeShape = shape.Words("primary", "subagent", "all")
	hexColor  = shape.Matching(`a colour such as "#FF5733"`, `^#[0-9a-fA-F]{6}$`)

	agentShape = shape.Fields{
		"model": shape.Text, "variant": shape.Text, "prompt": shape.Text, "description": shape.Text, "name": shape.Text,
		"temperature": shape.Number, "top_p": shape.Number, "steps": shape.Count, "maxSteps": shape.Count,
		"disable": shape.Bool, "hidden": shape.Bool, "options": shape.Object, "mode": modeShape,
		"color":      shape.Either(hexColor, shape.Words("primary", "secondary", "accent", "success", "warning", "error", "info")),
		"tools":      toolsShape,
		"permission": permissionShape,
	}.Rest(nil)

	lowerable = shape.Fields{
		"model":  shape.Either(shape.Matching("provider/model", `^[^/#]+/[^#]+(#[^#]+)?$`), shape.Object),
		"system": shape.Text, "description": shape.Text, "mode": modeShape, "request": shape.Object,
		"hidden": shape.Bool, "disabled": shape.Bool, "color": hexColor, "steps": shape.Count,
	}.Rest(nil)

	commandFields = shape.Fields{
		"template": shape.Text, "description": shape.Text, "agent": shape.Text,
		"model": shape.Text, "variant": shape.Text, "subtask": shape.Bool,
	}
	commandFileShape = shape.Fields{
		"description": shape.Text, "agent": shape.Text, "model": shape.Text, "variant": shape.Text, "subtask": shape.Bool,
	}.Rest(nil)

	// rulesShape is the part of a config that holds rules.
	rulesShape = shape.Fields{
		"permission": permissionShape, "tools": toolsShape, "agent": shape.MapOf(agentShape), "mode": shape.MapOf(agentShape),
	}.Rest(nil)

	referenceShape = shape.MapOf(shape.Either(shape.Text,
		shape.Fields{"path": shape.Text}.Require("path"), shape.Fields{"repository": shape.Text}.Require("repository")))

	serverShape = shape.Either(
		shape.Fields{
			"type": shape.Words("local"), "command": texts, "cwd": shape.Text, "environment": labels, "enabled": shape.Bool,
			"timeout": shape.Either(shape.Count, shape.Object),
		}.Require("type", "command"),
		shape.Fields{
			"type": shape.Words("remote"), "url": shape.Text, "headers": labels, "enabled": shape.Bool,
			"oauth": shape.Either(shape.Object, shape.False), "timeout": shape.Either(shape.Count, shape.Object),
		}.Require("type", "url"),
		shape.Fields{"enabled": shape.Bool}.Require("enabled"),
	)

	modelShape = shape.Fields{
		"id": shape.Text, "name": shape.Text, "family": shape.Text, "release_date": shape.Text,
		"attachment": shape.Bool, "reasoning": shape.Bool, "temperature": shape.Bool, "tool_call": shape.Bool, "experimental": shape.Bool,
		"cost":    shape.Fields{"input": shape.Number, "output": shape.Number}.Require("input", "output"),
		"limit":   shape.Fields{"context": shape.Number, "output": shape.Number}.Require("context", "output"),
		"status":  shape.Words("alpha", "beta", "deprecated", "active"),
		"options": shape.Object, "headers": labels, "variants": shape.MapOf(shape.Object), "modalities": shape.Object,
	}.Rest(nil)

	// settingsShape is the rest of a config.
	settingsShape = shape.Fields{
		"$schema": shape.Text, "shell": shape.Text, "username": shape.Text, "default_agent": shape.Text,
		"model": shape.Either(shape.Text, shape.Object), "small_model": shape.Text,
		"logLevel": shape.Words("DEBUG", "INFO", "WARN", "ERROR"), "layout": shape.Words("auto", "stretch"),
		"share": shape.Words("manual", "auto", "disabled"), "autoshare": shape.Bool, "snapshot": shape.Bool,
		"autoupdate": shape.Either(shape.Bool, shape.Words("notify")), "subagent_depth": shape.Amount,
		"disabled_providers": texts, "enabled_providers": texts, "instructions": texts,
		"server":     shape.Fields{"port": shape.Count, "hostname": shape.Text, "mdns": shape.Bool, "cors": texts}.Rest(nil),
		"watcher":    shape.Fields{"ignore": texts}.Rest(nil),
		"skills":     shape.Either(shape.Fields{"paths": texts, "urls": texts}.Rest(nil), texts),
		"plugin":     shape.ListOf(shape.Either(shape.Text, shape.List)),
		"command":    shape.MapOf(commandFields.Require("template")),
		"mcp":        shape.Fields{"servers": shape.Object, "timeout": shape.Object}.Rest(serverShape),
		"formatter":  shape.Either(shape.Bool, shape.MapOf(shape.Fields{"disabled": shape.Bool, "command": texts, "extensions": texts}.Rest(nil))),
		"lsp":        shape.Either(shape.Bool, shape.MapOf(shape.Object)),
		"reference":  referenceShape,
		"references": referenceShape,
		"provider": shape.MapOf(shape.Fields{
			"api": shape.Text, "name": shape.Text, "id": shape.Text, "npm": shape.Text, "env": texts, "whitelist": texts, "blacklist": texts,
			"options": shape.Fields{"apiKey": shape.Text, "baseURL": shape.Text}.Rest(nil), "models": shape.MapOf(modelShape),
		}.Rest(nil)),
		"attachment": shape.Object, "enterprise": shape.Object, "experimental": shape.Object,
		"tool_output": shape.Fields{"max_lines": shape.Count, "max_bytes": shape.Count}.Rest(nil),
		"compaction": shape.Fields{
			"auto": shape.Bool, "prune": shape.Bool, "tail_turns": shape.Amount, "preserve_recent_tokens": shape.Amount, "reserved": shape.Amount,
		}.Rest(nil),
	}.Rest(nil)
)
