package glob

import "encoding/binary"

// AppendKey appends bytes that only an identically spelt region gives.
func (r Region) AppendKey(key []byte) []byte {
	key = binary.AppendUvarint(appendSet(key, r.In), uint64(len(r.Not)))
	for _, s := range r.Not {
		key = appendSet(key, s)
	}
	return key
}

func appendSet(key []byte, s Set) []byte {
	key = binary.AppendUvarint(key, uint64(len(s)))
	for _, p := range s {
		key = append(binary.AppendUvarint(key, uint64(len(p))), p...)
	}
	return key
}
