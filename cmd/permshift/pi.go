package main

import "github.com/permshift/permshift/convert"

func init() {
	sources["pi"] = func(path string, stdin []byte, o convert.Options) (*convert.Result, error) {
		if path == "-" {
			return convert.TextFromPi("stdin", stdin, o)
		}
		return convert.FromPi(path, o)
	}
}
