package write

import "sync"

// writing is held for reading while a setup is being written or put back.
var writing sync.RWMutex

// Stop waits until no setup is partly written, and keeps any other from being begun.
// It is for a process that is about to exit: later calls that would write never return.
func Stop() { writing.Lock() }
