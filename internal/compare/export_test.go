package compare

// Forget empties the memo.
func Forget() {
	searches.Lock()
	defer searches.Unlock()
	searches.young, searches.old = nil, nil
}
