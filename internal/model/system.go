package model

import "runtime"

// System is how an operating system differs in what OpenCode's rules see.
type System struct {
	Name string
	// Drives is set if an absolute path starts with a drive, as in C:/.
	Drives bool
	// IgnoresCase is set if patterns match whatever the case.
	IgnoresCase bool
	// Managed is the usual folder of the administrator's config.
	Managed string
}

// The systems that OpenCode runs on.
var (
	Linux   = System{Name: "Linux", Managed: "/etc/opencode"}
	MacOS   = System{Name: "macOS", Managed: "/Library/Application Support/opencode"}
	Windows = System{Name: "Windows", Drives: true, IgnoresCase: true, Managed: "C:/ProgramData/opencode"}
)

// Host returns the system that permshift is running on.
func Host() System {
	switch runtime.GOOS {
	case "darwin":
		return MacOS
	case "windows":
		return Windows
	}
	return Linux
}

// RootPattern returns how every absolute path starts, as a pattern.
func (s System) RootPattern() string {
	if s.Drives {
		return "?:/"
	}
	return "/"
}
