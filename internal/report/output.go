package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Output is a further copy of a report, in a format of its own.
type Output struct {
	Format Format
	// To is closed when the report is.
	To io.WriteCloser
}

// OpenOutputs creates the files that specs of the form FORMAT=FILE name. It creates
// none if a spec is wrong, or would overwrite a config or one of the command's inputs.
func OpenOutputs(specs, inputs []string) ([]Output, error) {
	outputs := make([]Output, len(specs))
	var paths []string
	for i, spec := range specs {
		name, path, _ := strings.Cut(spec, "=")
		format, err := ParseFormat(name)
		if path == "" {
			err = errors.New("write FORMAT=FILE, such as sarif=permshift.sarif")
		} else if err == nil {
			err = checkOutput(path, paths, inputs)
		}
		if err != nil {
			return nil, fmt.Errorf("--output %s: %w", spec, err)
		}
		outputs[i].Format = format
		paths = append(paths, path)
	}
	for i, path := range paths {
		file, err := os.Create(path)
		if err != nil {
			for _, opened := range outputs[:i] {
				_ = opened.To.Close() // nothing was written
			}
			return nil, fmt.Errorf("--output %s: %w", specs[i], errors.Unwrap(err))
		}
		outputs[i].To = file
	}
	return outputs, nil
}

func checkOutput(path string, earlier, inputs []string) error {
	if path == "-" {
		return errors.New("--format chooses what goes to stdout")
	}
	if name := filepath.Base(path); name == "opencode.json" || name == "opencode.jsonc" {
		return errors.New("the report would overwrite a config; name another file")
	}
	for _, other := range earlier {
		if filepath.Clean(other) == filepath.Clean(path) || sameFile(other, path) {
			return errors.New("another --output names the same file")
		}
	}
	for _, input := range inputs {
		if sameFile(input, path) {
			return errors.New("the command reads that file; name another")
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}
