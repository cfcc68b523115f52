package live

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
)

// watch runs work, and meanwhile passes each of the program's events to handle
// until that reports the last one.
func (s *Server) watch(ctx context.Context, work func(context.Context) error, handle func(event []byte) (last bool, err error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	path := s.pick("/global/event", "/api/event")
	response, err := s.send(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return &StatusError{Method: http.MethodGet, Path: path, Status: response.StatusCode}
	}
	var worked chan struct{}
	for stream := bufio.NewReader(response.Body); ; {
		line, err := stream.ReadBytes('\n')
		if cause := context.Cause(ctx); cause != nil {
			return cause
		} else if err != nil {
			return fmt.Errorf("read events: %w", err)
		}
		event, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok {
			continue
		}
		if worked == nil {
			// The first event is a greeting, after which none is missed.
			worked = make(chan struct{})
			go func() {
				defer close(worked)
				if err := work(ctx); err != nil {
					cancel(err)
				}
			}()
		}
		if last, err := handle(event); err != nil {
			return err
		} else if last {
			<-worked
			return context.Cause(ctx)
		}
	}
}
