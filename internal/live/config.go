package live

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
)

// Document is one config file, in the form that OpenCode 2 has made of it.
type Document struct {
	Path string
	Info map[string]any
}

// Documents lists the config of the folder dir in OpenCode 2.
func (s *Server) Documents(ctx context.Context, dir string) ([]Document, error) {
	raw, err := s.Get(ctx, "/api/config", dir)
	if err != nil {
		return nil, err
	}
	var documents []Document
	if err := json.Unmarshal(raw, &documents); err != nil {
		return nil, fmt.Errorf("%w: %.200s", err, raw)
	}
	return documents, nil
}

// Warning is what OpenCode 2 logs about a setting that it cannot use.
type Warning struct{ File, Text string }

// Warnings returns those in a stretch of a server's log.
func Warnings(log string) []Warning {
	line := regexp.MustCompile(`level=(?:WARN|ERROR) .*message="configuration normalization diagnostic".* source=(\S+) (path=.*? action="[^"]*")`)
	var warnings []Warning
	for _, m := range line.FindAllStringSubmatch(log, -1) {
		warnings = append(warnings, Warning{m[1], m[2]})
	}
	return warnings
}
