package oc2

import "github.com/permshift/permshift/internal/shape"

// The forms that OpenCode 2 accepts. It drops an agent that has any other.
var (
	effect    = shape.Words("allow", "ask", "deny")
	modeShape = shape.Words("primary", "subagent", "all")
	hexColor  = shape.Matching(`a colour such as "#FF5733"`, `^#[0-9a-fA-F]{6}$`)

	ruleShape   = shape.Fields{"action": shape.Text, "resource": shape.Text, "effect": effect}.Require("action", "resource", "effect")
	policyShape = shape.Fields{
		"action":   shape.Words("tool.use", "provider.use", "integration.connect", "integration.use", "mcp.use", "skill.use", "plugin.use"),
		"resource": shape.Text,
		"effect":   shape.Words("allow", "deny"),
	}.Require("action", "resource", "effect")

	modelName = shape.Matching("provider/model", `^[^/#]+/[^#]+(#[^#]+)?$`)

	nativeShape = shape.Fields{
		"model":   shape.Either(modelName, shape.Fields{"providerID": shape.Text, "model": shape.Text}.Require("providerID", "model")),
		"request": shape.Fields{"headers": shape.MapOf(shape.Text), "body": shape.Object}.Rest(nil),
		"system":  shape.Text, "description": shape.Text, "mode": modeShape,
		"hidden": shape.Bool, "disabled": shape.Bool, "steps": shape.Count,
		"permissions": shape.ListOf(ruleShape),
	}.Rest(nil)

	legacyShape = shape.Fields{
		"model": shape.Text, "variant": shape.Text, "prompt": shape.Text, "description": shape.Text,
		"temperature": shape.Number, "top_p": shape.Number, "steps": shape.Count, "maxSteps": shape.Count,
		"disable": shape.Bool, "hidden": shape.Bool, "options": shape.Object, "mode": modeShape,
		"color": shape.Either(hexColor, shape.Words("primary", "secondary", "accent", "success", "warning", "error", "info")),
		"tools": shape.MapOf(shape.Bool),
		"permission": shape.Either(effect, shape.Fields{
			"question": effect, "websearch": effect, "doom_loop": effect,
		}.Rest(shape.Either(effect, shape.MapOf(effect)))),
	}.Rest(nil)
)

// NativeKeys are the front matter keys of OpenCode 2's own form. OpenCode 2.1
// reads a file with any other key as an OpenCode 1 file, and so without its "permissions".
var NativeKeys = []string{"model", "variant", "request", "system", "description", "mode", "hidden", "color", "steps", "disabled", "permissions"}

// markers are the keys that make OpenCode 2.2 read a file as native, whatever else it has.
var markers = []string{"permissions", "request", "system", "disabled"}
