package write

import "sync"

// writing is held for reading while a setup is being written or put back.
var writing sync.RWMutex

// holding is held for reading while several setups must be written together.
var holding sync.RWMutex

// Hold makes Stop wait until release is called.
func Hold() (release func()) {
	holding.RLock()
	return holding.RUnlock
}

// Stop waits until no setup is partly written, and keeps any other from being begun.
// It is for a process that is about to exit: later calls that would write never return.
func Stop() {
	holding.Lock()
	writing.Lock()
}
